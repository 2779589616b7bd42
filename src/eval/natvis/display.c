// Reads format specifiers, and fills in the braces of display strings.
#include "eval/natvis/display.h"

#include <ctype.h>

#include "eval/access.h"
#include "eval/format_number.h"
#include "eval/members.h"
#include "eval/natvis/presenter.h"
#include "eval/operators.h"

enum { LONGEST_STRING = 200 };

struct specifier {
    const char *count; // An expression, or null.
    const char *view;  // Null if there is none.
    char letter;       // As after print/, or zero.
    bool is_raw;
    bool is_string, has_no_quotes;
};

// Longer spellings come before their prefixes. Those that set nothing ask for what warpstep does anyway, or for what
// only Windows can show.
static const struct {
    const char *spelling;
    struct specifier meaning;
} spellings[] = {
    {"s8b", {.is_string = true, .has_no_quotes = true}},
    {"s8", {.is_string = true}},
    {"s32b"},
    {"s32"},
    {"sub"},
    {"su"},
    {"sb", {.is_string = true, .has_no_quotes = true}},
    {"s", {.is_string = true}},
    {"nvo"},
    {"na"},
    {"nd"},
    {"nr"},
    {"en"},
    {"hr"},
    {"xb", {.letter = 'x'}},
    {"Xb", {.letter = 'x'}},
    {"hb", {.letter = 'x'}},
    {"Hb", {.letter = 'x'}},
    {"bb", {.letter = 't'}},
    {"x", {.letter = 'x'}},
    {"X", {.letter = 'x'}},
    {"h", {.letter = 'x'}},
    {"H", {.letter = 'x'}},
    {"b", {.letter = 't'}},
    {"o", {.letter = 'o'}},
    {"d", {.letter = 'd'}},
    {"u", {.letter = 'u'}},
    {"c", {.letter = 'c'}},
    {"e"},
    {"f"},
    {"g"},
    {"!", {.is_raw = true}},
};

// Gives how much of the text it has understood, which is nothing if no specifier is next.
static size_t read_flag(const char *text, struct arena *arena, struct specifier *specifier)
{
    const char *view_end = starts_with(text, "view(") ? strchr(text, ')') : NULL;
    if (view_end) {
        const char *view = text + strlen("view(");
        specifier->view = arena_string(arena, view, (size_t)(view_end - view));
        return (size_t)(view_end + 1 - text);
    }

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const struct specifier *meaning = &spellings[i].meaning;
        if (!starts_with(text, spellings[i].spelling))
            continue;
        if (meaning->letter)
            specifier->letter = meaning->letter;
        specifier->is_raw |= meaning->is_raw;
        specifier->is_string |= meaning->is_string;
        specifier->has_no_quotes |= meaning->has_no_quotes;
        return strlen(spellings[i].spelling);
    }
    return 0;
}

// Gives false unless the whole text is a specifier.
static bool read_specifier(const char *text, struct arena *arena, struct specifier *specifier)
{
    size_t length = *text == '[' ? length_outside_brackets(text + 1, "]") + 2 : strspn(text, "0123456789");
    if (length > strlen(text))
        return false;
    if (length)
        specifier->count = *text == '[' ? arena_string(arena, text + 1, length - 2) : arena_string(arena, text, length);

    for (text = skip_spaces(text + length); *text; text = skip_spaces(text + length)) {
        length = read_flag(text, arena, specifier);
        if (!length)
            return false;
    }
    return true;
}

// Cuts the specifiers off the text. A comma that no specifier follows is the expression's, as in cast<Pair<A, B>>(p).
static const char *take_specifier(const char *text, struct arena *arena, struct specifier *specifier)
{
    for (size_t length = length_outside_brackets(text, ","); text[length];) {
        char *rest = arena_format(arena, "%s", skip_spaces(text + length + 1));
        for (char *comma = rest + length_outside_brackets(rest, ","); *comma;
             comma += length_outside_brackets(comma, ","))
            *comma = ' ';

        *specifier = (struct specifier){0};
        if (read_specifier(rest, arena, specifier))
            return arena_string(arena, text, length);
        length += 1 + length_outside_brackets(text + length + 1, ",");
    }

    *specifier = (struct specifier){0};
    return text;
}

static node_t string_node(const struct node_builder *builder, const char *characters, size_t length)
{
    const struct type *type = type_array_of(builder->arena, type_builtin("char"), length + 1);
    return make_from_bytes(builder, type, arena_string(builder->arena, characters, length));
}

static bool is_string_literal(const char *text)
{
    return text[0] == '"' && strchr(text + 1, '"') == text + strlen(text) - 1;
}

// Makes an array of the `count` elements that the node points to or begins with.
static struct error *take_elements(const struct natvis_context *context, node_t count, node_t *node)
{
    struct node_builder builder = natvis_builder(context);
    uint64_t length;
    TRY(natvis_number(context, count, &length));
    if (length > UINT32_MAX)
        return error_new("It has a size of %ld, so it may not have been constructed yet.", (long)length);

    node_t first = NULL;
    TRY(build_index(&builder, *node, make_constant(&builder, type_builtin("int"), 0), &first));
    const struct type *type = type_array_of(context->arena, first->type, length);
    if (!length)
        *node = make_from_bytes(&builder, type, "");
    else if (first->kind == NODE_MEMORY)
        *node = object_at(&builder, type, first->operands[0]);
    else
        *node = member_node(&builder, *node, &(struct member){.type = type});
    return NULL;
}

// Reads the text that the node is or points to. Gives false if it is not made of bytes.
static bool read_string(const struct natvis_context *context, node_t node, struct text *characters)
{
    const struct type *type = node->type;
    if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) || type->target->size != 1)
        return false;

    struct node_builder builder = natvis_builder(context);
    uint64_t most = type->kind == TYPE_ARRAY ? MIN(type->count, LONGEST_STRING) : LONGEST_STRING;
    for (uint64_t i = 0; i < most; i++) {
        node_t element = NULL;
        uint64_t character = 0;
        error_free(build_index(&builder, node, make_constant(&builder, type_builtin("long"), i), &element));
        if (!element || !expression_read(element, context->subject, &character))
            return false;
        if (!character)
            return true;
        text_append(characters, (const char *)&character, 1);
    }

    if (type->kind == TYPE_POINTER || type->count > most)
        text_add(characters, "...");
    return true;
}

// Applies what needs the object's present value, and so cannot be done when an expression is only checked.
static struct error *apply_specifier(const struct natvis_context *context, const struct specifier *specifier,
                                     node_t count, node_t *node)
{
    struct node_builder builder = natvis_builder(context);
    if (count)
        TRY(take_elements(context, count, node));

    AUTO_TEXT struct text characters = {0};
    if (specifier->is_string && read_string(context, *node, &characters))
        *node = string_node(&builder, text_string(&characters), characters.length);
    else if (specifier->is_raw || specifier->letter)
        *node = presented_as(&builder, *node, (struct presentation){.letter = specifier->letter});
    else if (specifier->view)
        *node = natvis_in_view(&builder, *node, specifier->view);
    return NULL;
}

static struct error *compile_specified(const struct natvis_context *context, const struct xml_element *place,
                                       const char *text, struct specifier *specifier, node_t *result)
{
    struct node_builder builder = natvis_builder(context);
    text = take_specifier(skip_spaces(text), context->arena, specifier);
    if (is_string_literal(text))
        *result = string_node(&builder, text + 1, strlen(text) - 2);
    else
        TRY(natvis_compile(context, place, text, result));

    node_t count = NULL;
    if (specifier->count)
        TRY(natvis_compile(context, place, specifier->count, &count));

    bool has_values = context->subject.thread.warp || context->subject.host;
    return has_values ? apply_specifier(context, specifier, count, result) : NULL;
}

struct error *natvis_compile_shown(const struct natvis_context *context, const struct xml_element *place,
                                   const char *text, node_t *result)
{
    struct specifier specifier;
    return compile_specified(context, place, text, &specifier, result);
}

static struct error *display_expression(const struct natvis_context *context, const struct xml_element *place,
                                        const char *text, struct format format, struct text *result)
{
    struct specifier specifier;
    node_t node = NULL;
    TRY(compile_specified(context, place, text, &specifier, &node));
    if (!result)
        return NULL;

    AUTO_TEXT struct text characters = {0};
    if (!specifier.has_no_quotes || !read_string(context, node, &characters))
        return expression_format(node, context->subject, format, result);

    for (size_t i = 0; i < characters.length; i++)
        format_character(result, (unsigned char)characters.bytes[i], 0);
    return NULL;
}

struct error *natvis_display(const struct natvis_context *context, const struct xml_element *place, const char *string,
                             struct format format, struct text *result)
{
    while (*string) {
        bool is_doubled = strchr("{}", string[0]) && string[1] == string[0];
        if (is_doubled || *string != '{') {
            if (result)
                text_append(result, isspace((unsigned char)*string) ? " " : string, 1);
            string += is_doubled ? 2 : 1;
            continue;
        }

        size_t length = length_outside_brackets(++string, "}");
        if (!string[length])
            return xml_error(place, "A { is not closed. Write {{ for the brace itself.");
        TRY(display_expression(context, place, arena_string(context->arena, string, length), format, result));
        string += length + 1;
    }
    return NULL;
}
