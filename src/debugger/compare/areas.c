// Proposes areas for the differing numbers, and keeps the one that makes the fewest mistakes.
#include <math.h>

#include "debugger/compare/patterns.h"
#include "debugger/session.h"

enum {
    LEAST_PERCENT_INSIDE = 90, // Of the differing numbers, how many an area must hold.
    LEAST_PERCENT_WRONG = 70,  // Of an area's numbers, how many must differ. Some wrong ones agree by chance.
    FEWEST_FOR_LOOSE_AREA = 4,
    LEAST_PERCENT_IN_LOOSE_AREA = 20,
    SMALLEST_SQUARE = 8, // The side of a matrix that an array of one axis may be taken for.
    SMALLEST_TILE = 4,   // In numbers.
};

struct area_search {
    const struct comparison *comparison;
    uint32_t *counts[MOST_COMPARED_AXES]; // For each index of each axis, how many differing numbers have it.
    struct arena arena;

    struct difference_area best;
    struct difference_area loose; // The smallest that holds all the differing numbers, among however many others.
};

static uint64_t count_mistakes(const struct comparison *comparison, const struct difference_area *area)
{
    return (comparison->differing - area->inside) + (area->size - area->inside);
}

// Of two areas that are as good, the one that was proposed first stays. So the plainer ones are proposed first.
static void consider_area(struct area_search *search, const struct difference_area *area)
{
    const struct comparison *comparison = search->comparison;
    uint64_t smallest = search->loose.size ? search->loose.size : comparison->count / 2 + 1;
    bool is_dense = area->inside * 100 >= area->size * LEAST_PERCENT_IN_LOOSE_AREA;
    if (area->inside == comparison->differing && area->size < smallest && is_dense)
        search->loose = *area;

    bool fits = area->inside * 100 >= comparison->differing * LEAST_PERCENT_INSIDE &&
                area->inside * 100 >= area->size * LEAST_PERCENT_WRONG;
    if (!fits)
        return;

    // Chance alone lets one area make a few mistakes less than another.
    uint64_t mistakes = count_mistakes(comparison, area);
    if (search->best.kind == AREA_SCATTERED || mistakes * 2 < count_mistakes(comparison, &search->best))
        search->best = *area;
}

// Sets of indices

static void count_by_axis(struct area_search *search)
{
    const struct comparison *comparison = search->comparison;
    for (unsigned axis = 0; axis < comparison->rank; axis++)
        search->counts[axis] = ARENA_ARRAY(&search->arena, uint32_t, comparison->sizes[axis]);

    for (uint64_t position = 0; position < comparison->count; position++) {
        if (!comparison_differs(comparison, position))
            continue;

        uint64_t rest = position;
        for (unsigned axis = comparison->rank; axis-- > 0; rest /= comparison->sizes[axis])
            search->counts[axis][rest % comparison->sizes[axis]]++;
    }
}

// With `covers`, the set has each index of a differing number. Otherwise it has those that many of them have.
static struct index_set fit_axis(const uint32_t *counts, uint64_t size, bool covers)
{
    uint64_t sum = 0, sum_of_squares = 0;
    for (uint64_t i = 0; i < size; i++) {
        sum += counts[i];
        sum_of_squares += (uint64_t)counts[i] * counts[i];
    }

    // This is how many differing numbers share the index of an average one.
    uint64_t usual = sum_of_squares / MAX(sum, 1);
    uint64_t least = covers ? 1 : usual / 2 + 1;
    AUTO_FREE bool *marks = NEW_ARRAY(bool, size);
    for (uint64_t i = 0; i < size; i++)
        marks[i] = counts[i] >= least;
    return covers ? index_set_cover(marks, size) : index_set_fit(marks, size);
}

static bool is_in_axes(const struct comparison *comparison, const struct index_set *axes, uint64_t position)
{
    for (unsigned axis = comparison->rank; axis-- > 0; position /= comparison->sizes[axis])
        if (!index_set_has(&axes[axis], position % comparison->sizes[axis]))
            return false;
    return true;
}

static void propose_axes(struct area_search *search, bool covers)
{
    const struct comparison *comparison = search->comparison;
    struct difference_area area = {.kind = AREA_OF_AXES, .size = 1};
    for (unsigned axis = 0; axis < comparison->rank; axis++) {
        area.axes[axis] = fit_axis(search->counts[axis], comparison->sizes[axis], covers);
        area.size *= index_set_count(&area.axes[axis]);
    }

    for (uint64_t position = 0; position < comparison->count; position++)
        area.inside += comparison_differs(comparison, position) && is_in_axes(comparison, area.axes, position);
    consider_area(search, &area);
}

static void propose_covering_axes(struct area_search *search)
{
    propose_axes(search, true);
}

static void propose_usual_axes(struct area_search *search)
{
    propose_axes(search, false);
}

// A list of positions would say less than the rows and columns do, so the set must be one range or have a period.
static void propose_positions(struct area_search *search)
{
    const struct comparison *comparison = search->comparison;
    if (comparison->rank == 1)
        return;

    AUTO_FREE bool *marks = NEW_ARRAY(bool, comparison->count);
    for (uint64_t position = 0; position < comparison->count; position++)
        marks[position] = comparison_differs(comparison, position);

    struct difference_area area = {.kind = AREA_OF_POSITIONS, .positions = index_set_fit(marks, comparison->count)};
    if (area.positions.range_count > 1)
        return;

    area.size = index_set_count(&area.positions);
    for (uint64_t position = 0; position < comparison->count; position++)
        area.inside += marks[position] && index_set_has(&area.positions, position);
    consider_area(search, &area);
}

// Shapes in a matrix

static bool is_matrix(const struct comparison *comparison)
{
    return comparison->rank == 2 && comparison->width == 1;
}

// Counts the lines at either end of an axis in which most numbers differ.
static void measure_edges(const uint32_t *counts, uint64_t size, uint64_t line_length, uint64_t *start, uint64_t *end)
{
    uint64_t least = (line_length * LEAST_PERCENT_INSIDE + 99) / 100;
    *start = *end = 0;
    while (*start < size && counts[*start] >= least)
        ++*start;
    while (*start + *end < size && counts[size - 1 - *end] >= least)
        ++*end;
}

static void propose_border(struct area_search *search)
{
    const struct comparison *comparison = search->comparison;
    if (!is_matrix(comparison))
        return;

    uint64_t rows = comparison->rows, columns = comparison->columns;
    struct border_widths border;
    measure_edges(search->counts[0], rows, columns, &border.top, &border.bottom);
    measure_edges(search->counts[1], columns, rows, &border.left, &border.right);
    uint64_t edge_rows = border.top + border.bottom, edge_columns = border.left + border.right;
    if (!edge_rows || !edge_columns || edge_rows * 2 > rows || edge_columns * 2 > columns)
        return;

    struct difference_area area = {AREA_BORDER, comparison->count, comparison->differing, .border = border};
    for (uint64_t row = border.top; row < rows - border.bottom; row++) {
        for (uint64_t column = border.left; column < columns - border.right; column++) {
            area.size--;
            area.inside -= comparison_differs(comparison, row * columns + column);
        }
    }
    consider_area(search, &area);
}

// Finds the lines of an axis in which most numbers differ. Gives false if there are none, or too many to stand out.
static bool find_full_lines(const uint32_t *counts, uint64_t size, uint64_t line_length, struct index_set *lines)
{
    AUTO_FREE bool *marks = NEW_ARRAY(bool, size);
    uint64_t count = 0;
    for (uint64_t i = 0; i < size; i++) {
        marks[i] = counts[i] * UINT64_C(100) >= line_length * LEAST_PERCENT_INSIDE;
        count += marks[i];
    }

    if (!count || count * 2 > size)
        return false;
    *lines = index_set_fit(marks, size);
    return true;
}

// One bad number in each factor of a product spoils a row and a column.
static void propose_cross(struct area_search *search)
{
    const struct comparison *comparison = search->comparison;
    uint64_t rows = comparison->rows, columns = comparison->columns;
    struct difference_area area = {.kind = AREA_CROSS};
    if (!is_matrix(comparison) || !find_full_lines(search->counts[0], rows, columns, &area.axes[0]) ||
        !find_full_lines(search->counts[1], columns, rows, &area.axes[1]))
        return;

    for (uint64_t position = 0; position < comparison->count; position++) {
        if (index_set_has(&area.axes[0], position / columns) || index_set_has(&area.axes[1], position % columns)) {
            area.size++;
            area.inside += comparison_differs(comparison, position);
        }
    }
    consider_area(search, &area);
}

static unsigned diagonal_side(uint64_t row, uint64_t column)
{
    if (row == column)
        return ON_DIAGONAL;
    return row > column ? BELOW_DIAGONAL : ABOVE_DIAGONAL;
}

// Each side of the diagonal belongs to the area if most of its numbers differ.
static void propose_triangle(struct area_search *search)
{
    const struct comparison *comparison = search->comparison;
    if (!is_matrix(comparison))
        return;

    uint64_t sizes[ABOVE_DIAGONAL + 1] = {0}, differing[ABOVE_DIAGONAL + 1] = {0};
    for (uint64_t row = 0; row < comparison->rows; row++) {
        for (uint64_t column = 0; column < comparison->columns; column++) {
            sizes[diagonal_side(row, column)]++;
            differing[diagonal_side(row, column)] += comparison_differs(comparison, row * comparison->columns + column);
        }
    }

    struct difference_area area = {.kind = AREA_TRIANGLE};
    for (unsigned side = BELOW_DIAGONAL; side <= ABOVE_DIAGONAL; side *= 2) {
        if (differing[side] * 2 > sizes[side]) {
            area.diagonal_sides |= side;
            area.size += sizes[side];
            area.inside += differing[side];
        }
    }
    if (area.size < comparison->count)
        consider_area(search, &area);
}

// Tiles

// The tile joins the area if most of its numbers differ. It may reach past the array's edges.
static void add_tile(const struct comparison *comparison, uint64_t top, uint64_t left, struct difference_area *area)
{
    struct tiling *tiles = &area->tiles;
    uint64_t size = 0, differing = 0;
    for (uint64_t row = top; row < MIN(top + tiles->height, comparison->rows); row++) {
        for (uint64_t column = left; column < MIN(left + tiles->width, comparison->columns); column++) {
            size++;
            differing += comparison_differs(comparison, row * comparison->columns + column);
        }
    }

    tiles->total++;
    if (differing * 2 <= size)
        return;

    if (tiles->count < MOST_LISTED_TILES) {
        tiles->first[tiles->count].row = top / tiles->height;
        tiles->first[tiles->count].column = left / tiles->width;
    }
    tiles->count++;
    area->size += size;
    area->inside += differing;
}

static void propose_tiling(struct area_search *search, uint64_t height, uint64_t width)
{
    const struct comparison *comparison = search->comparison;
    struct difference_area area = {.kind = AREA_TILES, .tiles = {height, width}};
    for (uint64_t top = 0; top < comparison->rows; top += height)
        for (uint64_t left = 0; left < comparison->columns; left += width)
            add_tile(comparison, top, left, &area);

    if (area.tiles.count < area.tiles.total)
        consider_area(search, &area);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

// If the differing numbers fill whole tiles, each edge between right and wrong is at a multiple of a tile's side.
static void propose_exact_tiles(struct area_search *search)
{
    const struct comparison *comparison = search->comparison;
    if (comparison->rank > 2 || comparison->width > 1)
        return;

    uint64_t height = 0, width = 0;
    for (uint64_t row = 0; row < comparison->rows; row++) {
        for (uint64_t column = 0; column < comparison->columns; column++) {
            uint64_t position = row * comparison->columns + column;
            bool differs = comparison_differs(comparison, position);
            if (row && differs != comparison_differs(comparison, position - comparison->columns))
                height = common_divisor(row, height);
            if (column && differs != comparison_differs(comparison, position - 1))
                width = common_divisor(column, width);
        }
    }

    height = height ? height : comparison->rows;
    width = width ? width : comparison->columns;
    if (height * width >= SMALLEST_TILE)
        propose_tiling(search, height, width);
}

// A number that agrees by chance hides the edges, so the sizes that kernels commonly use are tried too.
static void propose_usual_tiles(struct area_search *search)
{
    enum { LARGEST_SIDE = 128, SMALLEST_SIDE = 8 };
    for (uint64_t side = LARGEST_SIDE; is_matrix(search->comparison) && side >= SMALLEST_SIDE; side /= 2)
        propose_tiling(search, side, side);
}

static bool is_exact(const struct comparison *comparison, const struct difference_area *area)
{
    return area->kind != AREA_SCATTERED && !count_mistakes(comparison, area);
}

static struct error *search_area(const struct comparison *comparison, struct difference_area *area)
{
    static void (*const steps[])(struct area_search * search) = {
        count_by_axis,    propose_covering_axes, propose_usual_axes,  propose_border,      propose_cross,
        propose_triangle, propose_positions,     propose_exact_tiles, propose_usual_tiles,
    };
    struct area_search search = {comparison};
    consider_area(&search, &(struct difference_area){AREA_EVERYWHERE, comparison->count, comparison->differing});

    unsigned interruptions = debugger_interruptions(comparison->debugger);
    bool is_interrupted = false;
    for (size_t i = 0; i < COUNT_OF(steps) && !is_exact(comparison, &search.best) && !is_interrupted; i++) {
        steps[i](&search);
        is_interrupted = debugger_interruptions(comparison->debugger) != interruptions;
    }
    arena_release(&search.arena);

    *area = search.best;
    if (area->kind == AREA_SCATTERED && comparison->differing >= FEWEST_FOR_LOOSE_AREA)
        *area = search.loose;
    return is_interrupted ? error_new("Interrupted.") : NULL;
}

struct comparison comparison_as_square(const struct comparison *comparison, uint64_t side)
{
    struct comparison square = *comparison;
    square.rank = 2;
    square.rows = square.columns = square.sizes[0] = square.sizes[1] = side;
    return square;
}

struct error *comparison_find_area(const struct comparison *comparison, struct difference_area *area)
{
    TRY(search_area(comparison, area));

    // A pointer or a vector often holds a matrix, and a square one's shape can be guessed.
    uint64_t side = (uint64_t)sqrt((double)comparison->count);
    bool may_be_square = comparison->rank == 1 && side * side == comparison->count && side >= SMALLEST_SQUARE;
    if (!may_be_square || is_exact(comparison, area))
        return NULL;

    struct comparison square = comparison_as_square(comparison, side);
    struct difference_area in_square;
    TRY(search_area(&square, &in_square));

    bool is_better =
        area->kind == AREA_SCATTERED || count_mistakes(comparison, &in_square) * 2 < count_mistakes(comparison, area);
    if (in_square.kind != AREA_SCATTERED && is_better) {
        *area = in_square;
        area->square_side = side;
    }
    return NULL;
}
