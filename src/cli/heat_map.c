// The `view` command: an array as a picture, in the terminal or in a PNG file.
#include <math.h>
#include <png.h>
#include <sys/ioctl.h>

#include "cli/cli.h"
#include "debugger/views.h"

enum { MOST_LINES = 48, USUAL_WIDTH = 80, MARGIN = 10, SMALLEST_PICTURE = 512 };

// In a cell that stands for several, the last of these that any has wins, so that one NaN in a million shows.
enum shade_kind { SHADE_NUMBER, SHADE_UNWRITTEN, SHADE_INFINITE, SHADE_NAN };

struct shade {
    enum shade_kind kind;
    double level; // From 0 to 1.
};

static struct shade shade_of(const struct array_view *view, uint64_t row, uint64_t column, uint64_t height,
                             uint64_t width)
{
    struct shade shade = {0};
    uint64_t count = 0;
    double span = view->highest / 2 - view->lowest / 2;
    for (uint64_t y = row; y < MIN(row + height, view->rows); y++) {
        for (uint64_t x = column; x < MIN(column + width, view->columns); x++, count++) {
            double value = view->values[y * view->columns + x];
            enum shade_kind kind = view->unwritten && view->unwritten[y * view->columns + x] ? SHADE_UNWRITTEN
                                   : isnan(value)                                            ? SHADE_NAN
                                   : isinf(value)                                            ? SHADE_INFINITE
                                                                                             : SHADE_NUMBER;
            shade.kind = MAX(shade.kind, kind);
            shade.level += kind == SHADE_NUMBER && span > 0 ? (value / 2 - view->lowest / 2) / span : 0;
        }
    }
    shade.level /= (double)count;
    return shade;
}

// Numbers go from blue through green to yellow, which leaves grey, white and red for the rest.
static void colour_of(struct shade shade, uint8_t *colour)
{
    static const uint8_t others[][3] = {{0}, {128, 128, 128}, {255, 255, 255}, {255, 0, 0}};
    static const uint8_t ramp[][3] = {{20, 10, 100}, {40, 90, 170}, {30, 160, 140}, {120, 210, 70}, {250, 230, 30}};
    size_t last = COUNT_OF(ramp) - 1;
    double position = shade.level * (double)last;
    size_t low = MIN((size_t)position, last - 1);
    for (size_t i = 0; i < 3; i++)
        colour[i] = shade.kind ? others[shade.kind][i]
                               : (uint8_t)(ramp[low][i] + (ramp[low + 1][i] - ramp[low][i]) * (position - (double)low));
}

static void print_shade(struct shade shade, int width)
{
    static const char ramp[] = ".:-=+*#%@";
    char mark = shade.kind ? " ?IN"[shade.kind] : ramp[lround(shade.level * (double)(sizeof ramp - 2))];
    uint8_t colour[3];
    colour_of(shade, colour);
    if (takes_colour(stdout)) // The 256-colour cube, which every terminal has.
        printf("\033[30;48;5;%dm%-*c\033[m",
               16 + (colour[0] + 25) / 51 * 36 + (colour[1] + 25) / 51 * 6 + (colour[2] + 25) / 51, width,
               shade.kind ? mark : ' ');
    else
        printf("%.*s", width, (char[]){mark, mark});
}

static void print_summary(const struct array_view *view)
{
    printf("%lu x %lu %s", view->rows, view->columns, view->element->name ? view->element->name : "values");
    if (!isnan(view->lowest))
        printf(", from %g to %g", view->lowest, view->highest);
    const uint64_t counts[] = {view->unwritten_count, view->infinities, view->nans};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i])
            printf("; %lu %s", counts[i], (const char *[]){"unwritten (?)", "infinite (I)", "NaN (N)"}[i]);
    for (uint64_t i = 0; view->nans && i < view->rows * view->columns; i++) {
        if (isnan(view->values[i]) && !(view->unwritten && view->unwritten[i])) {
            printf(", the first at row %lu, column %lu", i / view->columns, i % view->columns);
            break;
        }
    }
    puts(".");
}

static void draw(const struct array_view *view)
{
    struct winsize window = {0};
    uint64_t room =
        ioctl(fileno(stdout), TIOCGWINSZ, &window) == 0 && window.ws_col > 2 * MARGIN ? window.ws_col : USUAL_WIDTH;
    room -= MARGIN;
    uint64_t height = (view->rows + MOST_LINES - 1) / MOST_LINES, width = (view->columns + room - 1) / room;
    for (uint64_t row = 0; row < view->rows; row += height) {
        say(stdout, STYLE_QUIET, "%*lu ", snprintf(NULL, 0, "%lu", view->rows - 1), row);
        for (uint64_t column = 0; column < view->columns; column += width)
            print_shade(shade_of(view, row, column, height, width), view->columns * 2 <= room ? 2 : 1);
        puts("");
    }
    if (view->highest > view->lowest) {
        printf("%g ", view->lowest);
        for (int i = 0; i <= 8; i++)
            print_shade((struct shade){SHADE_NUMBER, i / 8.0}, 1);
        printf(" %g\n", view->highest);
    }
    if (height * width > 1)
        printf("Each cell stands for %lu x %lu elements.\n", height, width);
}

static struct error *write_picture(const struct array_view *view, const char *path)
{
    uint64_t scale = MAX(SMALLEST_PICTURE / MAX(view->rows, view->columns), 1);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (uint32_t)(view->columns * scale),
                       .height = (uint32_t)(view->rows * scale),
                       .format = PNG_FORMAT_RGB};
    AUTO_FREE uint8_t *pixels = allocate((size_t)image.width * image.height * 3);
    for (uint64_t y = 0; y < image.height; y++)
        for (uint64_t x = 0; x < image.width; x++)
            colour_of(shade_of(view, y / scale, x / scale, 1, 1), pixels + (y * image.width + x) * 3);
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        return error_new("Cannot write %s: %s.", path, image.message);
    say(stdout, STYLE_PLAIN, "Wrote %s. NaNs are red, infinities white and unwritten cells grey.\n", path);
    return NULL;
}

// Cuts the last word off the text, unless it is the only one.
static const char *take_last_word(char *text)
{
    char *last = NULL;
    for (char *at = text; *(at += length_outside_brackets(at, " \t")); at = (char *)skip_spaces(at))
        last = at;
    if (last)
        *last++ = 0;
    return last ? skip_spaces(last) : NULL;
}

struct error *view_array(struct cli *cli, const char *argument, int which)
{
    AUTO_ARENA struct arena arena = {0};
    char *text = arena_format(&arena, "%s", argument);
    const char *path = ends_with(text, ".png") ? take_last_word(text) : NULL;
    uint64_t shape[2] = {0};
    struct array_view view;
    struct error *not_whole = debugger_point(cli->debugger, text, &arena, &view.address, &view.element);
    error_free(not_whole);
    for (size_t i = 2; not_whole && i-- > 0;) {
        const char *word = take_last_word(text);
        if (word)
            TRY(debugger_count(cli->debugger, word, &shape[i]));
    }
    TRY(*text ? debugger_view(cli->debugger, text, shape[1] ? MAX(shape[0], 1) : 0, shape[1], &arena, &view)
              : error_new("Say what to view, as in `view a 16 16`."));
    print_summary(&view);
    if (path)
        return write_picture(&view, path);
    draw(&view);
    return NULL;
}
