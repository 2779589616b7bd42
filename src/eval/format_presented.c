// Writes a value as its presenter describes it.
#include "eval/access.h"
#include "eval/presentation.h"
#include "eval/printer.h"

enum { LARGEST_COMPARED = 64, MOST_SUMMARISED = 1000 };

// A summary may hold the summaries of several other values, and those again, so they are counted. Values are formatted
// one at a time.
static unsigned summary_depth, summarised;

static bool has_room(const struct value_printer *printer)
{
    return printer->elements_left > 0 && printer->looks_left > 0;
}

static bool read_element(struct value_printer *printer, const struct node_builder *builder,
                         const struct element_grid *grid, uint64_t position, uint8_t bytes[LARGEST_COMPARED])
{
    AUTO_ARENA struct arena arena = {0};
    node_t element = NULL;
    struct error *error = grid_element(&(struct node_builder){builder->environment, &arena}, grid, position, &element);
    bool fits = !error && element->type->size <= LARGEST_COMPARED;
    error_free(error);

    // An element that a presenter has computed, such as a coordinate, is not told apart by its bytes.
    if (fits && element->shown_as && element->shown_as->context)
        return false;

    memset(bytes, 0, LARGEST_COMPARED);
    return fits && expression_read(element, printer->subject, bytes);
}

// How many of the elements from `first` up to `end` have the same bytes. It is at least one.
static uint64_t count_repeats(struct value_printer *printer, const struct node_builder *builder,
                              const struct element_grid *grid, uint64_t first, uint64_t end)
{
    uint8_t wanted[LARGEST_COMPARED], next[LARGEST_COMPARED];
    if (end - first < printer->format.least_repeats || !read_element(printer, builder, grid, first, wanted))
        return 1;

    uint64_t count = 1;
    for (; first + count < end && count < printer->looks_left; count++)
        if (!read_element(printer, builder, grid, first + count, next) || memcmp(wanted, next, sizeof next) != 0)
            break;
    return count < printer->format.least_repeats ? 1 : count;
}

// Writes an element and the run of equal ones that it starts. Gives the length of the run.
static uint64_t add_run(struct value_printer *printer, const struct node_builder *builder,
                        const struct element_grid *grid, uint64_t first, uint64_t end, unsigned depth)
{
    uint64_t repeats = count_repeats(printer, builder, grid, first, end);
    printer->looks_left -= (unsigned)repeats;
    printer->elements_left--;

    node_t element = NULL;
    struct error *error = grid_element(builder, grid, first, &element);
    if (error)
        text_format(printer->text, "<error: %s>", error->message);
    else
        add_part(printer, element, depth + 1);
    error_free(error);

    if (repeats > 1)
        text_format(printer->text, " <repeats %lu times>", repeats);
    return repeats;
}

// Writes the `count` elements from `first` on, which differ only along `axis` and the axes after it.
static void add_rows(struct value_printer *printer, const struct node_builder *builder, const struct element_grid *grid,
                     unsigned axis, uint64_t first, uint64_t count, unsigned depth)
{
    uint64_t position = first, end = first + count;
    text_add(printer->text, "{");
    while (position < end && has_room(printer)) {
        if (position > first)
            text_add(printer->text, ", ");

        if (axis + 1 == grid->rank) {
            position += add_run(printer, builder, grid, position, end, depth);
        } else {
            uint64_t row_size = count / grid->sizes[axis];
            add_rows(printer, builder, grid, axis + 1, position, row_size, depth);
            position += row_size;
        }
    }
    text_add(printer->text, position < end ? "...}" : "}");
}

static void add_named_parts(struct value_printer *printer, const part_list *parts, unsigned depth)
{
    for (size_t i = 0; i < parts->count; i++) {
        begin_field(printer, i);
        text_format(printer->text, "%s = ", parts->items[i].name);
        add_part(printer, parts->items[i].value, depth + 1);
    }
    end_fields(printer, parts->count);
}

static void add_listed_elements(struct value_printer *printer, const part_list *parts, unsigned depth)
{
    const char *separator = "{";
    VEC_EACH(part, *parts) {
        if (!part->is_element)
            continue;
        if (!printer->elements_left) {
            text_add(printer->text, *separator == '{' ? "{..." : "...");
            break;
        }

        text_add(printer->text, separator);
        separator = ", ";
        if (part->is_key)
            text_format(printer->text, "%s = ", part->name);
        printer->elements_left--;
        add_part(printer, part->value, depth + 1);
    }
    text_add(printer->text, "}");
}

static bool has_listed_elements(const part_list *parts)
{
    VEC_EACH(part, *parts)
        if (part->is_element)
            return true;
    return false;
}

// All that a presenter says of a value.
struct presented {
    struct text summary;
    struct element_grid grid;
    part_list parts;
    node_t number; // The node itself if it stands for none.
};

static struct error *ask_presenter(struct value_printer *printer, const struct node_builder *builder, node_t node,
                                   unsigned depth, struct presented *presented)
{
    const struct presenter *presenter = presenter_of(node);
    struct format within = printer->format;
    within.names_type = false;
    within.depth = depth + 1;

    if (presenter->summarize) {
        summary_depth++;
        struct error *error = presenter->summarize(builder, node, within, &presented->summary);
        summary_depth--;
        TRY(error);
    }
    TRY(measure_elements(builder, node, &presented->grid));
    if (presenter->parts && !presented->grid.rank)
        TRY(presenter->parts(builder, node, &presented->parts));
    return presented_value(builder, node, &presented->number);
}

static bool write_presented(struct value_printer *printer, const struct node_builder *builder, node_t node,
                            unsigned depth, const struct presented *presented)
{
    bool has_summary = presented->summary.length > 0;
    bool has_elements = presented->grid.rank || has_listed_elements(&presented->parts);
    text_add(printer->text, text_string(&presented->summary));
    if (has_summary && has_elements)
        text_add(printer->text, " = ");

    if (presented->grid.rank)
        add_rows(printer, builder, &presented->grid, 0, 0, presented->grid.count, depth);
    else if (has_elements)
        add_listed_elements(printer, &presented->parts, depth);
    else if (!has_summary && presented->number != node)
        add_part(printer, presented->number, depth + 1);
    else if (!has_summary && presented->parts.count)
        add_named_parts(printer, &presented->parts, depth);
    else
        return has_summary;
    return true;
}

bool add_presented(struct value_printer *printer, node_t node, unsigned depth)
{
    if (printer->format.is_raw || !presenter_of(node))
        return false;

    summarised = summary_depth ? summarised + 1 : 0;
    if (summarised > MOST_SUMMARISED) {
        text_add(printer->text, "...");
        return true;
    }

    AUTO_ARENA struct arena arena = {0};
    const struct environment environment = {.subject = printer->subject};
    const struct node_builder builder = {&environment, &arena};
    struct presented presented = {0};
    struct error *error = ask_presenter(printer, &builder, node, depth, &presented);

    // The members follow the reason, so that nothing is hidden. A variable with no value has a reason of its own.
    bool is_shown = !error && write_presented(printer, &builder, node, depth, &presented);
    if (error && node->kind != NODE_ABSENT)
        text_format(printer->text, "<shown raw: %s> ", error->message);

    error_free(error);
    text_release(&presented.summary);
    VEC_FREE(presented.parts);
    return is_shown;
}
