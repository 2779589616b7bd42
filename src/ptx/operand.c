// Parses operands.
#include "ptx/operand.h"

#include "base/text.h"
#include "ptx/constant.h"

enum { DEEPEST_BRACKETS = 3 };

static const struct bracket {
    const char *opener, *closer;
    enum ptx_operand_kind kind;
} brackets[] = {{"[", "]", PTX_OPERAND_ADDRESS}, {"{", "}", PTX_OPERAND_VECTOR}, {"(", ")", PTX_OPERAND_LIST}};

// The element that a vector register's .x to .w, or .r to .a, stands for.
static uint32_t selected_element(const char *selector)
{
    int by_axis = word_index("x|y|z|w", selector, strlen(selector));
    int by_colour = word_index("r|g|b|a", selector, 1);
    return (uint32_t)MAX(MAX(by_axis, by_colour), 0);
}

// A vector register is that many consecutive registers. Without a selector, its name stands for {all of them}.
static struct ptx_operand register_operand(struct arena *arena, const struct ptx_binding *binding, uint32_t number,
                                           const char *selector)
{
    uint32_t length = binding->vector_length;
    uint32_t first = binding->meaning.index + number * length;
    if (length == 1)
        return (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = first, .name = selector};
    if (selector)
        return (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = first + selected_element(selector) % length};

    struct ptx_operand *parts = ARENA_ARRAY(arena, struct ptx_operand, length);
    for (uint32_t i = 0; i < length; i++)
        parts[i] = (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = first + i};
    return (struct ptx_operand){.kind = PTX_OPERAND_VECTOR, .parts = parts, .part_count = length};
}

static bool find_in_module(const struct ptx_module *module, const char *name, size_t length,
                           struct ptx_operand *operand)
{
    const struct ptx_variable *variable = name_map_get(&module->variable_names, name, length);
    if (variable) {
        *operand = (struct ptx_operand){.kind = PTX_OPERAND_VARIABLE, .variable = variable};
        return true;
    }

    const struct ptx_function *function = name_map_get(&module->function_names, name, length);
    *operand = (struct ptx_operand){.kind = PTX_OPERAND_FUNCTION, .function = function};
    return function != NULL;
}

// What the token names. A label, or a name that nothing declares, is left as a SPECIAL for resolve_forward_uses.
static struct ptx_operand named_operand(const struct operand_parser *operands)
{
    const struct ptx_parser *parser = operands->parser;
    struct ptx_token token = parser->token;
    const char *dot = memchr(token.text, '.', token.length);
    size_t length = dot ? (size_t)(dot - token.text) : token.length;

    uint32_t number;
    const struct ptx_binding *binding =
        scopes_find(operands->scopes, operands->scopes->current, token.text, length, &number);
    if (binding && binding->meaning.kind == PTX_OPERAND_REGISTER) {
        const char *selector = dot ? arena_string(parser->arena, dot + 1, token.length - length - 1) : NULL;
        return register_operand(parser->arena, binding, number, selector);
    }
    if (binding && binding->meaning.kind == PTX_OPERAND_VARIABLE)
        return binding->meaning;

    if (parser_at(parser, "_"))
        return (struct ptx_operand){.kind = PTX_OPERAND_SINK};
    struct ptx_operand global;
    if (!binding && find_in_module(parser->module, token.text, length, &global))
        return global;
    return (struct ptx_operand){.kind = PTX_OPERAND_SPECIAL,
                                .name = arena_string(parser->arena, token.text, token.length)};
}

// Tells "(a, b)", "()" and "-a" from the start of a constant expression.
static bool name_follows(const struct ptx_parser *parser)
{
    struct ptx_parser ahead = *parser;
    parser_advance(&ahead);
    return parser_at_symbol(&ahead) || parser_at(&ahead, ")");
}

static const struct bracket *find_bracket(const struct ptx_parser *parser)
{
    if (parser_at(parser, "(") && !name_follows(parser))
        return NULL;

    for (size_t i = 0; i < COUNT_OF(brackets); i++)
        if (parser_at(parser, brackets[i].opener))
            return &brackets[i];
    return NULL;
}

static struct error *parse_bracketed(struct operand_parser *operands, const struct bracket *bracket,
                                     struct ptx_operand *operand)
{
    TRY(parser_descend(operands->parser, DEEPEST_BRACKETS));
    parser_advance(operands->parser);
    *operand = (struct ptx_operand){.kind = bracket->kind};
    TRY(parse_operands(operands, bracket->closer, &operand->parts, &operand->part_count));
    operands->parser->depth--;
    return NULL;
}

// The rest of "array[3]", which becomes an offset in bytes.
static struct error *parse_index(struct ptx_parser *parser, struct ptx_operand *operand)
{
    int64_t index;
    TRY(parse_integer(parser, &index));
    operand->value = (int64_t)((uint64_t)index * (ptx_type_bits(operand->variable->type) / 8));
    return parser_expect(parser, "]");
}

struct error *parse_term(struct operand_parser *operands, struct ptx_operand *operand)
{
    struct ptx_parser *parser = operands->parser;
    const struct bracket *bracket = find_bracket(parser);
    if (bracket)
        return parse_bracketed(operands, bracket, operand);

    bool is_negated = (parser_at(parser, "!") || parser_at(parser, "-")) && name_follows(parser);
    if (is_negated)
        parser_advance(parser);
    if (!parser_at_symbol(parser))
        return parse_constant(parser, operand);

    *operand = named_operand(operands);
    operand->negated = is_negated;
    parser_advance(parser);
    if (operand->kind == PTX_OPERAND_VARIABLE && parser_accept(parser, "["))
        return parse_index(parser, operand);
    return parse_offset(parser, &operand->value);
}

static struct error *parse_operand(struct operand_parser *operands, struct ptx_operand *operand)
{
    TRY(parse_term(operands, operand));
    if (!parser_accept(operands->parser, "|"))
        return NULL;

    struct ptx_operand *parts = ARENA_ARRAY(operands->parser->arena, struct ptx_operand, 2);
    parts[0] = *operand;
    *operand = (struct ptx_operand){.kind = PTX_OPERAND_PAIR, .parts = parts, .part_count = 2};
    return parse_term(operands, &parts[1]);
}

// The list must be in its final place, since this keeps pointers into it.
static void note_forward_uses(struct operand_parser *operands, struct ptx_operand *list, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (list[i].kind == PTX_OPERAND_SPECIAL)
            VEC_PUSH(operands->forward_uses, {&list[i], operands->scopes->current, parser_address(operands->parser)});
}

struct error *parse_operands(struct operand_parser *operands, const char *closer, struct ptx_operand **list,
                             uint32_t *count)
{
    struct ptx_parser *parser = operands->parser;
    VEC(struct ptx_operand) parsed = {0};
    struct error *error = NULL;
    while (!error && !parser_accept(parser, closer)) {
        struct ptx_operand operand = {0};
        error = parse_operand(operands, &operand);
        VEC_PUSH(parsed, operand);
        if (!error && !parser_at(parser, closer))
            error = parser_expect(parser, ",");
    }

    *list = VEC_TO_ARENA(parser->arena, parsed);
    *count = (uint32_t)parsed.count;
    VEC_FREE(parsed);
    note_forward_uses(operands, *list, *count);
    return error;
}

// A name that starts with % and is still unknown stays a special register, for the engine to accept or refuse.
struct error *resolve_forward_uses(struct operand_parser *operands)
{
    VEC_EACH(use, operands->forward_uses) {
        const char *name = use->operand->name;
        uint32_t number;
        const struct ptx_binding *binding = scopes_find(operands->scopes, use->scope, name, strlen(name), &number);
        if (binding && binding->meaning.kind != PTX_OPERAND_REGISTER)
            *use->operand = binding->meaning;
        else if (name[0] != '%')
            return error_new("PTX line %u: '%s' is not declared", ptx_text_line(operands->parser->module, use->address),
                             name);
    }
    return NULL;
}
