// Each node has a line, and a second with its source unless an earlier node has shown that already.
#include "commands/wording/why.h"

#include "commands/state.h"
#include "commands/wording/plural.h"
#include "commands/wording/source.h"

enum { NUMBER_COLUMNS = 5, DEEPEST_INDENT = 24, LONGEST_SOURCE = 160, USUAL_COLUMNS = 110 };

void print_why_value(const struct sink *out, const struct why_node *node)
{
    if (node->name)
        sink_print_styled(out, STYLE_VARIABLE, "%s", node->name);
    if (node->name && node->value)
        sink_print(out, " = ");
    if (node->value)
        sink_print_styled(out, node->is_suspect ? STYLE_ALARM : STYLE_PLAIN, "%s", node->value);
    if (!node->name && !node->value)
        sink_print(out, "a value");
}

static void print_place(const struct sink *out, const struct why_node *node, const struct why_node *above)
{
    while (above && !above->launch_number)
        above = above->parent;

    bool is_new_launch = !above || above->launch_number != node->launch_number;
    bool is_new_block = !above || !dim3_equal(above->block, node->block);
    if (is_new_launch)
        sink_print(out, ", launch %lu of %s", node->launch_number, node->kernel);
    if (is_new_block)
        sink_print(out, ", block (%u,%u,%u)", node->block.x, node->block.y, node->block.z);
    if (is_new_launch || is_new_block || !dim3_equal(above->thread, node->thread))
        sink_print(out, ", thread (%u,%u,%u)", node->thread.x, node->thread.y, node->thread.z);
}

static void print_where(const struct sink *out, const struct why_node *node, const struct why_node *above)
{
    if (node->position.file) {
        sink_print(out, "at ");
        print_position(out, node->position);
    } else if (node->launch_number) {
        sink_print(out, "in code with no line");
    }
    if (node->launch_number)
        print_place(out, node, above);
}

static bool has_place(const struct why_node *node)
{
    return node->position.file || node->launch_number;
}

void print_why_remark(const struct sink *out, const struct why_node *node, const struct why_node *above)
{
    if (node->note)
        sink_print(out, "(%s)%s", node->note, has_place(node) ? " " : "");
    print_where(out, node, above);
}

static int indent_of(const struct why_row *row)
{
    return 2 * (int)MIN(row->indent, DEEPEST_INDENT);
}

// Gives true only the first time for each line.
static bool is_new_line(struct number_map *shown, struct source_position position)
{
    uint64_t key = hash_bytes(position.file, strlen(position.file)) + position.line;
    if (number_map_get(shown, key))
        return false;
    number_map_put(shown, key, shown);
    return true;
}

static void print_source(struct interpreter *interpreter, const struct why_row *row)
{
    struct source_position position = row->node->position;
    const struct source_file *source =
        source_cache_load(&interpreter->sources, interpreter->debugger, position.file, interpreter->errors);
    if (!position.line || position.line > source->line_count)
        return;

    // A line is not cut in the middle of a character.
    const char *text = skip_spaces(source->lines[position.line - 1]);
    int length = (int)strnlen(text, LONGEST_SOURCE);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;

    sink_print(interpreter->out, "%*s", NUMBER_COLUMNS + indent_of(row), "");
    sink_print_styled(interpreter->out, STYLE_QUIET, "| %.*s%s", length, text, text[length] ? "..." : "");
    sink_print(interpreter->out, "\n");
}

static bool fits_one_line(const struct sink *out, const struct why_row *row)
{
    AUTO_TEXT struct text text = {0};
    struct sink trial = sink_to_text(&text);
    print_why_value(&trial, row->node);
    print_why_remark(&trial, row->node, row->above);

    unsigned columns = sink_columns(out) ? sink_columns(out) : USUAL_COLUMNS;
    return NUMBER_COLUMNS + (size_t)indent_of(row) + text.length + strlen("  [+]") <= columns;
}

static void print_row(struct interpreter *interpreter, const struct why_row *row, struct number_map *shown_lines)
{
    const struct sink *out = interpreter->out;
    const struct why_node *node = row->node;
    sink_print(out, "#%-*u %*s", NUMBER_COLUMNS - 2, node->number, indent_of(row), "");
    print_why_value(out, node);
    if (node->note)
        sink_print(out, " (%s)", node->note);

    if (has_place(node) && fits_one_line(out, row))
        sink_print(out, " ");
    else if (has_place(node))
        sink_print(out, "\n%*s", NUMBER_COLUMNS + indent_of(row), "");
    print_where(out, node, row->above);

    if (row->has_more && node->same_as && node->same_as->number)
        sink_print(out, " [as #%u]", node->same_as->number);
    else if (row->has_more)
        sink_print(out, " [+]");
    sink_print(out, "\n");

    bool is_aside = row->above && (node->is_background || node->same_as);
    if (node->position.file && !is_aside && is_new_line(shown_lines, node->position))
        print_source(interpreter, row);
}

void print_why_outline(struct interpreter *interpreter, const struct why_outline *outline)
{
    struct number_map shown_lines = {0};
    bool has_more = false;
    for (size_t i = 0; i < outline->count; i++) {
        const struct why_row *row = &outline->rows[i];
        if (!row->node) {
            sink_print(interpreter->out, "%*s... by way of %zu more line%s ...\n", NUMBER_COLUMNS + indent_of(row), "",
                       row->left_out, plural(row->left_out, "s"));
            continue;
        }

        print_row(interpreter, row, &shown_lines);
        has_more |= row->has_more;
    }
    number_map_release(&shown_lines);

    if (outline->advice)
        sink_print(interpreter->out, "%s\n", outline->advice);
    if (has_more)
        sink_print_styled(interpreter->out, STYLE_QUIET, "%s",
                          "`why #N` opens a node that has [+], and `goto node N` goes to its line.\n");
}
