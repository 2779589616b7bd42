// `compare`, which sets an array against a reference, and how its arguments are told apart.
#include <math.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/comparison.h"
#include "commands/wording/heat_map.h"
#include "debugger/compare/comparison.h"
#include "debugger/convenience.h"
#include "debugger/dumps.h"
#include "debugger/memory.h"

enum { MOST_TERMS = 4 }; // Two arrays, the rows and the columns.

// An expression or a path.
struct compare_term {
    const char *text;
    bool is_path;
};

struct compare_terms {
    struct compare_term items[MOST_TERMS];
    size_t count;
};

static struct error *usage(void)
{
    return error_new("Name an array and its reference, as in `compare c expected 16 16` or `compare c ref.npy`. Put a "
                     "comma after an expression that is misread, and quotes round a path that has spaces.");
}

static struct error *take_tolerance(const char **text, const char *name, bool *is_given, double *tolerance)
{
    const char *number = skip_spaces(*text + strlen(name)) + 1;
    char *end;
    *tolerance = strtod(number, &end);
    if (end == number || !strchr(" \t,", *end) || !isfinite(*tolerance) || *tolerance < 0)
        return error_new("%s takes a number that is not negative, as in %s=1e-4.", name, name);

    *is_given = true;
    *text = end;
    return NULL;
}

static bool starts_with_option(const char *text, const char *name)
{
    return starts_with(text, name) && *skip_spaces(text + strlen(name)) == '=';
}

static bool starts_with_path(const char *text)
{
    size_t length = strcspn(text, " \t,");
    bool has_extension = length >= strlen(".npy") && word_index(".npy|.npz", text + length - 4, strlen(".npy")) >= 0;
    bool is_from_root = *text == '/' && length > 1;
    return has_extension || is_from_root || strchr("'\"", *text) || starts_with(text, "~/") ||
           starts_with(text, "./") || starts_with(text, "../");
}

// Without quotes, a path goes on to the word that ends in .npy, if there is one.
static struct error *take_file(const char **text, struct arena *arena, const char **path)
{
    if (strchr("'\"", **text))
        return take_path(text, arena, path);

    const char *end = strstr(*text, ".npy");
    if (!end)
        end = *text;
    end += strcspn(end, " \t,");

    const char *name = arena_string(arena, *text, (size_t)(end - *text));
    *text = end;
    return take_last_path(name, arena, path);
}

// Whether the words on either side of a gap are of one expression. A `*` or an `&` that touches only the second word
// starts another, as in `*a@4 *b@4`.
static bool is_joined(const char *start, const char *gap)
{
    static const char operators[] = "+-*/%&|^<>?:@.";
    const char *next = skip_spaces(gap);
    if (!*next || *next == ',' || starts_with_path(next))
        return false;

    bool ends_with_cast = gap - start > 2 && gap[-1] == ')' && gap[-2] == '*';
    if (ends_with_cast || strchr(operators, gap[-1]))
        return true;
    if (strchr("*&", *next))
        return strchr(" \t", next[1]) != NULL;
    return *next == '[' || strchr(operators, *next);
}

static const char *take_expression(const char **text, struct arena *arena)
{
    const char *start = *text;
    const char *end = start + length_outside_brackets(start, " \t,");
    while (is_joined(start, end)) {
        end = skip_spaces(end);
        end += length_outside_brackets(end, " \t,");
    }

    *text = end;
    return arena_string(arena, start, (size_t)(end - start));
}

static struct error *take_term(const char **text, struct arena *arena, struct compare_terms *terms)
{
    if (terms->count == MOST_TERMS)
        return usage();

    struct compare_term *term = &terms->items[terms->count++];
    term->is_path = starts_with_path(*text);
    if (term->is_path)
        return take_file(text, arena, &term->text);
    term->text = take_expression(text, arena);
    return NULL;
}

static struct error *split_arguments(const char *text, struct arena *arena, struct compare_terms *terms,
                                     struct comparison_request *request)
{
    while (*text) {
        if (starts_with_option(text, "atol"))
            TRY(take_tolerance(&text, "atol", &request->has_absolute, &request->absolute));
        else if (starts_with_option(text, "rtol"))
            TRY(take_tolerance(&text, "rtol", &request->has_relative, &request->relative));
        else
            TRY(take_term(&text, arena, terms));
        text += strspn(text, " \t,");
    }
    return terms->count < 2 ? usage() : NULL;
}

// The shape may come before the reference, as `view` has it, or after.
static bool has_shape_first(struct debugger *debugger, const struct compare_terms *terms)
{
    uint64_t count;
    if (terms->items[terms->count - 1].is_path)
        return true;
    return terms->count > 2 && !terms->items[1].is_path &&
           succeeded(debugger_count(debugger, terms->items[1].text, &count));
}

static struct error *read_size(struct debugger *debugger, struct compare_term term, uint64_t *size)
{
    if (term.is_path)
        return usage();
    return error_context(comparison_find_size(debugger, term.text, size), "\"%s\" was taken for a size", term.text);
}

static struct error *parse_request(struct debugger *debugger, const char *argument, struct arena *arena,
                                   struct comparison_request *request)
{
    struct compare_terms terms = {0};
    TRY(split_arguments(argument, arena, &terms, request));
    if (terms.items[0].is_path)
        return error_new("Name the program's array first, and the file after it.");

    bool is_shape_first = has_shape_first(debugger, &terms);
    const struct compare_term *reference = &terms.items[is_shape_first ? terms.count - 1 : 1];
    request->expression = terms.items[0].text;
    request->reference = reference->text;
    request->is_file = reference->is_path;

    const struct compare_term *sizes = &terms.items[is_shape_first ? 1 : 2];
    size_t size_count = terms.count - 2;
    if (size_count == 2)
        TRY(read_size(debugger, sizes[0], &request->rows));
    if (size_count)
        TRY(read_size(debugger, sizes[size_count - 1], &request->columns));
    return NULL;
}

static void suggest_why(const struct sink *out, const struct comparison *comparison, struct arena *arena)
{
    sink_print(out, "To go on, try ");
    if (comparison->actual.frame_number != SELECTED_FRAME)
        sink_print(out, "`frame %zu` and then ", comparison->actual.frame_number);
    sink_print(out, "`why %s`.\n", comparison_name_number(comparison, comparison->first, arena));
}

static struct error *compare_arrays(struct interpreter *interpreter, const char *argument, int variant)
{
    struct debugger *debugger = interpreter->debugger;
    const struct sink *out = interpreter->out;
    bool is_patient = take_switch(&argument, "/all");

    // A script must not mistake an earlier count for that of a comparison that has failed.
    debugger_set_variable(debugger, "$_differences", NULL, NULL);
    TRY(debugger_need_run_or_dump(debugger));

    AUTO_ARENA struct arena arena = {0};
    struct comparison_request request = {0};
    struct comparison comparison;
    TRY(parse_request(debugger, argument, &arena, &request));
    TRY(debugger_compare(debugger, &request, &arena, &comparison));
    debugger_set_integer(debugger, "$_differences", (int)comparison.differing);

    unsigned interruptions = debugger_interruptions(debugger);
    print_differences(out, &comparison);
    if (!comparison.differing)
        return NULL;
    TRY(check_interrupt(interpreter, interruptions));
    heat_map_print_differences(out, &comparison);

    sink_flush(out);
    if (is_patient)
        print_writers_patiently(out, &comparison);
    else
        print_writers(out, &comparison);
    suggest_why(out, &comparison, &arena);
    return NULL;
}

const struct command compare_commands[] = {
    {"compare", .run = compare_arrays, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "[/all] EXPRESSION REFERENCE [[ROWS] COLUMNS] [atol=NUMBER] [rtol=NUMBER]",
     .help = "Compare an array with another, or with a .npy file, and say where it differs and what wrote that.\n"
             "A number agrees if |number - reference| <= atol + rtol * |reference|. The defaults go by the type, and\n"
             "integers must be equal. $_differences gets the count. With /all, the search for the writers has no\n"
             "limit of time."},
    {0},
};
