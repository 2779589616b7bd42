// Names rows, columns, borders, triangles and tiles.
#include "commands/wording/areas.h"

#include "commands/wording/plural.h"

// What the indices of an axis are called.
struct axis_noun {
    const char *one, *many;
};

static const struct axis_noun row_noun = {"row", "rows"};
static const struct axis_noun column_noun = {"column", "columns"};
static const struct axis_noun element_noun = {"element", "elements"};
static const struct axis_noun number_noun = {"number", "numbers"};

const char *list_separator(size_t index, size_t count)
{
    if (!index)
        return "";
    return index + 1 == count ? " and " : ", ";
}

static void add_range(uint64_t first, uint64_t last, struct text *text)
{
    text_format(text, "%lu", first);
    if (last > first)
        text_format(text, " to %lu", last);
}

void describe_indices(const struct index_set *set, struct text *text)
{
    if (!set->period) {
        for (unsigned i = 0; i < set->range_count; i++) {
            text_add(text, list_separator(i, set->range_count));
            add_range(set->ranges[i].first, set->ranges[i].last, text);
        }
        return;
    }

    struct index_span range = set->ranges[0];
    uint64_t runs = (range.last - range.first) / set->period + 1;
    uint64_t listed = runs <= MOST_INDEX_RANGES ? runs : 2;
    for (uint64_t i = 0; i < listed; i++) {
        uint64_t first = range.first + i * set->period;
        text_add(text, list_separator(i, runs));
        add_range(first, MIN(first + set->run - 1, range.last), text);
    }
    if (listed < runs)
        text_format(text, ", ... up to %lu", range.last);
}

void describe_share(uint64_t part, uint64_t whole, struct text *text)
{
    if (part * 100 < whole)
        text_add(text, "less than 1%");
    else
        text_format(text, "%lu%%", part * 100 / whole);
}

static const char *ordinal_ending(uint64_t number)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    bool is_teen = number % 100 / 10 == 1;
    return is_teen || number % 10 >= COUNT_OF(endings) ? "th" : endings[number % 10];
}

static void add_end(const char *which, uint64_t count, struct axis_noun noun, struct text *text)
{
    if (count == 1)
        text_format(text, "the %s %s", which, noun.one);
    else
        text_format(text, "the %s %lu %s", which, count, noun.many);
}

static void add_set(const struct index_set *set, struct axis_noun noun, struct text *text)
{
    uint64_t count = index_set_count(set);
    bool is_tail = set->range_count == 1 && set->ranges[0].last + 1 == set->limit;
    if (set->period && set->run == 1) {
        text_format(text, "every %lu%s %s", set->period, ordinal_ending(set->period), noun.one);
    } else if (set->period) {
        text_format(text, "%lu of every %lu %s", set->run, set->period, noun.many);
    } else if (is_tail) {
        add_end("last", count, noun, text);
    } else {
        text_format(text, "%s ", count == 1 ? noun.one : noun.many);
        describe_indices(set, text);
        return;
    }

    text_add(text, " (");
    describe_indices(set, text);
    text_add(text, ")");
}

static void add_axis(const struct comparison *comparison, const struct index_set *set, unsigned axis, struct text *text)
{
    unsigned element_axes = comparison->rank - (comparison->width > 1);
    if (axis == element_axes) {
        add_set(set, (struct axis_noun){"component", "components"}, text);
    } else if (element_axes == 1) {
        add_set(set, element_noun, text);
    } else if (axis + 2 >= element_axes) {
        add_set(set, axis + 1 == element_axes ? column_noun : row_noun, text);
    } else {
        add_set(set, (struct axis_noun){"index", "indices"}, text);
        text_format(text, " of axis %u", axis);
    }
}

// Whether it is one of several ranges of the same length that the axis could be cut into.
static bool is_side_of_tile(const struct index_set *set)
{
    uint64_t count = index_set_count(set);
    return set->range_count == 1 && !set->period && count > 1 && count < set->limit &&
           set->ranges[0].first % count == 0;
}

static void add_axes(const struct comparison *comparison, const struct index_set *axes, struct text *text)
{
    if (comparison->rank == 2 && comparison->width == 1 && is_side_of_tile(&axes[0]) && is_side_of_tile(&axes[1]))
        text_format(text, "one %lu x %lu tile, at ", index_set_count(&axes[0]), index_set_count(&axes[1]));

    const char *separator = "";
    for (unsigned axis = 0; axis < comparison->rank; axis++) {
        if (index_set_count(&axes[axis]) == comparison->sizes[axis])
            continue;
        text_add(text, separator);
        add_axis(comparison, &axes[axis], axis, text);
        separator = ", ";
    }
}

static void add_border(struct border_widths border, struct text *text)
{
    if (border.top == border.bottom && border.top == border.left && border.top == border.right) {
        text_format(text, "the border, %lu element%s wide", border.top, plural(border.top, "s"));
        return;
    }

    const struct {
        const char *which;
        uint64_t width;
        struct axis_noun noun;
    } edges[] = {{"first", border.top, row_noun},
                 {"last", border.bottom, row_noun},
                 {"first", border.left, column_noun},
                 {"last", border.right, column_noun}};

    size_t count = 0, listed = 0;
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        count += edges[i].width > 0;

    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        if (!edges[i].width)
            continue;
        text_add(text, list_separator(listed++, count));
        add_end(edges[i].which, edges[i].width, edges[i].noun, text);
    }
}

static void add_triangle(unsigned sides, struct text *text)
{
    static const char *const names[] = {
        [ON_DIAGONAL] = "the diagonal",
        [BELOW_DIAGONAL] = "the triangle below the diagonal",
        [ABOVE_DIAGONAL] = "the triangle above the diagonal",
        [BELOW_DIAGONAL | ON_DIAGONAL] = "the lower triangle, with the diagonal",
        [ABOVE_DIAGONAL | ON_DIAGONAL] = "the upper triangle, with the diagonal",
        [BELOW_DIAGONAL | ABOVE_DIAGONAL] = "both sides of the diagonal",
    };
    text_add(text, names[sides]);
}

static void add_tiles(const struct comparison *comparison, const struct tiling *tiles, struct text *text)
{
    bool is_flat = comparison->rank == 1;
    if (is_flat)
        text_format(text, "%lu of the %lu runs of %lu elements, at ", tiles->count, tiles->total, tiles->width);
    else
        text_format(text, "%lu of the %lu tiles of %lu x %lu, at (row, column) ", tiles->count, tiles->total,
                    tiles->height, tiles->width);

    size_t listed = MIN(tiles->count, MOST_LISTED_TILES);
    for (size_t i = 0; i < listed; i++) {
        text_add(text, list_separator(i, tiles->count));
        if (is_flat)
            text_format(text, "%lu", tiles->first[i].column * tiles->width);
        else
            text_format(text, "(%lu, %lu)", tiles->first[i].row * tiles->height, tiles->first[i].column * tiles->width);
    }
    if (listed < tiles->count)
        text_format(text, " and %lu more", tiles->count - listed);
}

static void add_area_name(const struct comparison *comparison, const struct difference_area *area, struct text *text)
{
    switch (area->kind) {
    case AREA_SCATTERED:
        text_add(text, "scattered, in no pattern of rows, columns or tiles");
        break;
    case AREA_EVERYWHERE:
        text_add(text, "the whole array");
        break;
    case AREA_OF_AXES:
        add_axes(comparison, area->axes, text);
        break;
    case AREA_OF_POSITIONS:
        add_set(&area->positions, comparison->width > 1 ? number_noun : element_noun, text);
        text_add(text, " in row-major order");
        break;
    case AREA_BORDER:
        add_border(area->border, text);
        break;
    case AREA_CROSS:
        add_set(&area->axes[0], row_noun, text);
        text_add(text, ", and ");
        add_set(&area->axes[1], column_noun, text);
        break;
    case AREA_TRIANGLE:
        add_triangle(area->diagonal_sides, text);
        break;
    case AREA_TILES:
        add_tiles(comparison, &area->tiles, text);
        break;
    }
}

void describe_area(const struct comparison *comparison, const struct difference_area *area, struct text *text)
{
    struct comparison shaped = *comparison;
    if (area->square_side) {
        shaped = comparison_as_square(comparison, area->square_side);
        text_format(text, "taking it as %lu x %lu, ", shaped.rows, shaped.columns);
    }

    if (area->kind != AREA_SCATTERED && area->inside < comparison->differing) {
        describe_share(area->inside, comparison->differing, text);
        text_add(text, " of them are in ");
    }
    add_area_name(&shaped, area, text);

    if (area->inside < area->size) {
        text_add(text, ", where ");
        describe_share(area->inside, area->size, text);
        text_add(text, " of the numbers differ");
    }
}
