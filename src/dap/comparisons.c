// Reads what is to be compared, and describes the result.
#include "dap/comparisons.h"

#include "commands/wording/comparison.h"
#include "dap/arrays.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "debugger/compare/comparison.h"

// A million cells are sent as one string, with a letter for each.
static const char verdict_letters[VERDICT_COUNT] = {
    [VERDICT_EQUAL] = '=',     [VERDICT_CLOSE] = '~',    [VERDICT_DIFFERENT] = 'd',
    [VERDICT_UNWRITTEN] = 'u', [VERDICT_INFINITE] = 'i', [VERDICT_NAN] = 'n',
};

static struct error *read_tolerance(json_t *arguments, const char *key, bool *is_given, double *tolerance)
{
    TRY(json_take(arguments, "{s?F}", key, tolerance));
    if (*tolerance < 0)
        return error_new("\"%s\" cannot be negative.", key);

    *is_given = json_object_get(arguments, key) != NULL;
    return NULL;
}

static struct error *read_request(json_t *arguments, struct comparison_request *request)
{
    json_int_t rows = 0;
    json_int_t columns = 0;
    TRY(json_take(arguments, "{s:s, s:s, s?I, s?I}", "expression", &request->expression, "reference",
                  &request->reference, "rows", &rows, "columns", &columns));
    if (rows < 0 || columns < 0)
        return error_new("\"rows\" and \"columns\" cannot be negative.");
    if (rows && !columns)
        return error_new("Give the columns as well as the rows.");

    request->rows = (uint64_t)rows;
    request->columns = (uint64_t)columns;
    request->is_file = ends_with(request->reference, ".npy");
    TRY(read_tolerance(arguments, "atol", &request->has_absolute, &request->absolute));
    return read_tolerance(arguments, "rtol", &request->has_relative, &request->relative);
}

static void add_cells(const struct comparison *comparison, json_t *body)
{
    AUTO_TEXT struct text verdicts = {0};
    json_t *references = json_array();
    for (uint64_t i = 0; i < MIN(comparison->count, MOST_CELLS); i++) {
        text_append(&verdicts, &verdict_letters[comparison->verdicts[i]], 1);
        json_array_append_new(references, describe_number((double)compared_value(&comparison->reference, i)));
    }

    json_add(body, "{s:s, s:o}", "verdicts", text_string(&verdicts), "references", references);
}

// The array's frame must be selected.
static struct error *describe_comparison(struct server *server, const struct comparison_request *request, json_t *body)
{
    AUTO_ARENA struct arena arena = {0};
    struct comparison comparison;
    TRY(debugger_compare(server->debugger, request, &arena, &comparison));

    AUTO_TEXT struct text findings = {0};
    struct sink sink = sink_to_text(&findings);
    print_differences(&sink, &comparison);
    if (comparison.differing)
        print_writers(&sink, &comparison);

    json_add(body, "{s:o}", "findings", json_text(text_string(&findings)));
    json_add(body, "{s:I, s:I, s:I}", "total", (json_int_t)comparison.count, "columns", (json_int_t)comparison.columns,
             "differing", (json_int_t)comparison.differing);
    add_cells(&comparison, body);
    return NULL;
}

struct error *on_compare(struct server *server, json_t *arguments, json_t *body)
{
    struct comparison_request request = {0};
    struct frame frame;
    TRY(read_request(arguments, &request));
    TRY(requested_frame(server, arguments, &frame));

    AUTO_FREE char *path = request.is_file ? path_on_this_machine(&server->paths, request.reference) : NULL;
    if (path)
        request.reference = path;

    struct frame previous = select_frame_briefly(&frame);
    struct error *error = describe_comparison(server, &request, body);
    frame_select(&previous);
    return error;
}
