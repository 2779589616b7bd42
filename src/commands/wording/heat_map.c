// Turns an array's values into shades, and shades into characters or pixels.
#include "commands/wording/heat_map.h"

#include <math.h>
#include <png.h>

#include "debugger/array_view.h"
#include "debugger/compare/comparison.h"

enum {
    MOST_LINES = 48,
    MOST_LINES_OF_DIFFERENCES = 16, // More would push the words above them off the screen.
    WIDEST_DIFFERENCES = 64,
    USUAL_WIDTH = 80,
    MARGIN = 10, // Columns that are kept for the numbers of the rows.
    LEGEND_STEPS = 8,
    SMALLEST_PICTURE = 512, // Pixels along the longer side.
    CHANNELS = 3,
};

// In a cell that stands for several elements, the last of these that any has wins, so that one NaN in a million shows.
enum shade_kind { SHADE_NUMBER, SHADE_SOME_DIFFER, SHADE_ALL_DIFFER, SHADE_UNWRITTEN, SHADE_INFINITE, SHADE_NAN };

struct shade {
    enum shade_kind kind;
    double level; // From 0 for the lowest value to 1 for the highest.
};

// The elements that one cell of the picture stands for. It may reach past the array's edges.
struct tile {
    uint64_t row, column;
    uint64_t height, width;
};

static struct shade element_shade(const struct array_view *view, uint64_t index)
{
    double value = view->values[index];
    if (view->unwritten && view->unwritten[index])
        return (struct shade){.kind = SHADE_UNWRITTEN};
    if (isnan(value))
        return (struct shade){.kind = SHADE_NAN};
    if (isinf(value))
        return (struct shade){.kind = SHADE_INFINITE};

    // Everything is halved, so that the difference of two huge values does not overflow.
    double span = view->highest / 2 - view->lowest / 2;
    double level = span > 0 ? (value / 2 - view->lowest / 2) / span : 0;
    return (struct shade){.kind = SHADE_NUMBER, .level = level};
}

static struct shade tile_shade(const struct array_view *view, struct tile tile)
{
    struct shade mean = {.kind = SHADE_NUMBER};
    uint64_t count = 0;
    for (uint64_t row = tile.row; row < MIN(tile.row + tile.height, view->rows); row++) {
        for (uint64_t column = tile.column; column < MIN(tile.column + tile.width, view->columns); column++) {
            struct shade shade = element_shade(view, row * view->columns + column);
            mean.kind = MAX(mean.kind, shade.kind);
            mean.level += shade.level;
            count++;
        }
    }

    mean.level /= (double)count;
    return mean;
}

static void shade_colour(struct shade shade, uint8_t colour[CHANNELS])
{
    static const uint8_t special[][CHANNELS] = {
        [SHADE_SOME_DIFFER] = {255, 255, 0}, [SHADE_ALL_DIFFER] = {255, 150, 0}, [SHADE_UNWRITTEN] = {128, 128, 128},
        [SHADE_INFINITE] = {255, 255, 255},  [SHADE_NAN] = {255, 0, 0},
    };
    static const uint8_t ramp[][CHANNELS] = {
        {20, 10, 100}, {40, 90, 170}, {30, 160, 140}, {120, 210, 70}, {250, 230, 30},
    };
    if (shade.kind != SHADE_NUMBER) {
        memcpy(colour, special[shade.kind], CHANNELS);
        return;
    }

    size_t last = COUNT_OF(ramp) - 1;
    double position = shade.level * (double)last;
    size_t below = MIN((size_t)position, last - 1);
    double fraction = position - (double)below;
    for (size_t i = 0; i < CHANNELS; i++)
        colour[i] = (uint8_t)(ramp[below][i] + (ramp[below + 1][i] - ramp[below][i]) * fraction);
}

static char shade_character(struct shade shade)
{
    static const char special[] = {
        [SHADE_SOME_DIFFER] = '+', [SHADE_ALL_DIFFER] = '#', [SHADE_UNWRITTEN] = '?',
        [SHADE_INFINITE] = 'I',    [SHADE_NAN] = 'N',
    };
    static const char ramp[] = ".:-=+*#%@";
    if (shade.kind != SHADE_NUMBER)
        return special[shade.kind];
    return ramp[lround(shade.level * (double)(strlen(ramp) - 1))];
}

// The nearest colour of the 6x6x6 cube, which every terminal has in its palette of 256.
static int palette_index(const uint8_t colour[CHANNELS])
{
    enum { FIRST_OF_CUBE = 16, SIDE = 6, STEP = 255 / (SIDE - 1) };
    int index = 0;
    for (size_t i = 0; i < CHANNELS; i++)
        index = index * SIDE + (colour[i] + STEP / 2) / STEP;
    return FIRST_OF_CUBE + index;
}

static void print_cell(const struct sink *out, struct shade shade, int width)
{
    AUTO_TEXT struct text cell = {0};
    char character = shade_character(shade);
    if (out->takes_colour) {
        uint8_t colour[CHANNELS];
        shade_colour(shade, colour);
        text_format(&cell, "\033[30;48;5;%dm%-*c\033[m", palette_index(colour), width,
                    shade.kind == SHADE_NUMBER ? ' ' : character);
    } else {
        for (int i = 0; i < width; i++)
            text_append(&cell, &character, 1);
    }
    sink_write(out, text_string(&cell));
}

static void print_legend(const struct sink *out, const struct array_view *view)
{
    sink_print(out, "%g ", view->lowest);
    for (int step = 0; step <= LEGEND_STEPS; step++)
        print_cell(out, (struct shade){.kind = SHADE_NUMBER, .level = (double)step / LEGEND_STEPS}, 1);
    sink_print(out, " %g\n", view->highest);
}

static uint64_t room_for_cells(const struct sink *out)
{
    unsigned columns = sink_columns(out);
    if (columns <= 2 * MARGIN)
        columns = USUAL_WIDTH;
    return columns - MARGIN;
}

void heat_map_print(const struct sink *out, const struct array_view *view)
{
    uint64_t room = room_for_cells(out);
    struct tile tile = {
        .height = (view->rows + MOST_LINES - 1) / MOST_LINES,
        .width = (view->columns + room - 1) / room,
    };
    int cell_width = view->columns * 2 <= room ? 2 : 1; // Two characters are about square.
    int label_width = snprintf(NULL, 0, "%lu", view->rows - 1);

    for (tile.row = 0; tile.row < view->rows; tile.row += tile.height) {
        sink_print_styled(out, STYLE_QUIET, "%*lu ", label_width, tile.row);
        for (tile.column = 0; tile.column < view->columns; tile.column += tile.width)
            print_cell(out, tile_shade(view, tile), cell_width);
        sink_print(out, "\n");
    }

    if (view->highest > view->lowest)
        print_legend(out, view);
    if (tile.height * tile.width > 1)
        sink_print(out, "Each cell stands for %lu x %lu elements.\n", tile.height, tile.width);
}

// Differences

// How a comparison's numbers are laid out. An array of one row is wrapped, so its last row here may be short.
struct difference_grid {
    const struct comparison *comparison;
    uint64_t rows, columns;
    bool is_wrapped;
};

static struct shade difference_shade(const struct difference_grid *grid, struct tile tile)
{
    static const enum shade_kind kinds[VERDICT_COUNT] = {
        [VERDICT_DIFFERENT] = SHADE_ALL_DIFFER,
        [VERDICT_UNWRITTEN] = SHADE_UNWRITTEN,
        [VERDICT_INFINITE] = SHADE_INFINITE,
        [VERDICT_NAN] = SHADE_NAN,
    };
    const struct comparison *comparison = grid->comparison;
    enum shade_kind kind = SHADE_NUMBER;
    bool has_agreeing = false;
    for (uint64_t row = tile.row; row < MIN(tile.row + tile.height, grid->rows); row++) {
        uint64_t start = row * grid->columns;
        uint64_t end = MIN(start + MIN(tile.column + tile.width, grid->columns), comparison->count);
        for (uint64_t position = start + tile.column; position < end; position++) {
            kind = MAX(kind, kinds[comparison->verdicts[position]]);
            has_agreeing |= !comparison_differs(comparison, position);
        }
    }

    if (kind == SHADE_ALL_DIFFER && has_agreeing)
        kind = SHADE_SOME_DIFFER;
    return (struct shade){.kind = kind};
}

// A cell's sides are powers of two, so that it lies within a kernel's tiles and not across them.
static uint64_t numbers_per_cell(uint64_t numbers, uint64_t most_cells)
{
    uint64_t side = 1;
    while (side * most_cells < numbers)
        side *= 2;
    return side;
}

static struct difference_grid lay_out_differences(const struct comparison *comparison, uint64_t room)
{
    struct difference_grid grid = {comparison, comparison->rows, comparison->columns};
    if (grid.rows > 1)
        return grid;

    // A row of 64 cells, or of 32, lines the lanes of a warp up.
    uint64_t cells = WIDEST_DIFFERENCES / numbers_per_cell(WIDEST_DIFFERENCES, room);
    grid.is_wrapped = true;
    grid.columns = cells * numbers_per_cell(comparison->count, cells * MOST_LINES_OF_DIFFERENCES);
    grid.rows = (comparison->count + grid.columns - 1) / grid.columns;
    return grid;
}

static void print_difference_legend(const struct sink *out, unsigned kinds_drawn, struct tile tile)
{
    static const char *const meanings[] = {
        [SHADE_NUMBER] = "agree",        [SHADE_SOME_DIFFER] = "some differ", [SHADE_ALL_DIFFER] = "differ",
        [SHADE_UNWRITTEN] = "unwritten", [SHADE_INFINITE] = "infinite",       [SHADE_NAN] = "NaN",
    };
    const char *gap = "";
    for (enum shade_kind kind = SHADE_NUMBER; kind <= SHADE_NAN; kind++) {
        if (!(kinds_drawn & 1U << kind))
            continue;
        sink_print(out, "%s", gap);
        print_cell(out, (struct shade){.kind = kind}, 1);
        sink_print(out, " %s", meanings[kind]);
        gap = "   ";
    }

    if (tile.height * tile.width > 1)
        sink_print(out, "   (each cell is %lu x %lu numbers)", tile.height, tile.width);
    sink_print(out, "\n");
}

void heat_map_print_differences(const struct sink *out, const struct comparison *comparison)
{
    uint64_t room = MIN(room_for_cells(out), WIDEST_DIFFERENCES);
    struct difference_grid grid = lay_out_differences(comparison, room);
    struct tile tile = {
        .height = numbers_per_cell(grid.rows, MOST_LINES_OF_DIFFERENCES),
        .width = numbers_per_cell(grid.columns, room),
    };
    int cell_width = !grid.is_wrapped && grid.columns * 2 <= room ? 2 : 1;
    uint64_t label_step = grid.is_wrapped ? grid.columns : 1;
    int label_width = snprintf(NULL, 0, "%lu", (grid.rows - 1) * label_step);

    unsigned kinds_drawn = 0;
    for (tile.row = 0; tile.row < grid.rows; tile.row += tile.height) {
        sink_print_styled(out, STYLE_QUIET, "%*lu ", label_width, tile.row * label_step);
        uint64_t columns = MIN(grid.columns, comparison->count - tile.row * grid.columns);
        for (tile.column = 0; tile.column < columns; tile.column += tile.width) {
            struct shade shade = difference_shade(&grid, tile);
            kinds_drawn |= 1U << shade.kind;
            print_cell(out, shade, cell_width);
        }
        sink_print(out, "\n");
    }
    print_difference_legend(out, kinds_drawn, tile);
}

// Pictures

struct error *heat_map_write_png(const struct array_view *view, const char *path)
{
    uint64_t scale = MAX(SMALLEST_PICTURE / MAX(view->rows, view->columns), 1);
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = (uint32_t)(view->columns * scale),
        .height = (uint32_t)(view->rows * scale),
        .format = PNG_FORMAT_RGB,
    };

    AUTO_FREE uint8_t *pixels = allocate((size_t)image.width * image.height * CHANNELS);
    for (uint64_t y = 0; y < image.height; y++) {
        for (uint64_t x = 0; x < image.width; x++) {
            struct shade shade = element_shade(view, y / scale * view->columns + x / scale);
            shade_colour(shade, &pixels[(y * image.width + x) * CHANNELS]);
        }
    }

    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        return error_new("Cannot write %s: %s.", path, image.message);
    return NULL;
}
