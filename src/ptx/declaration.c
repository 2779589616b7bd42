// The declarations of variables, parameters and registers.
#include "base/text.h"
#include "ptx/parser.h"

#define LARGEST_VARIABLE (UINT64_C(1) << 40)

static int directive_index(const struct parser *parser, const char *list)
{
    const struct token *token = &parser->token;
    return token->kind == TOKEN_DIRECTIVE ? word_index(list, token->text + 1, token->length - 1) : -1;
}

static enum ptx_space space_at(const struct parser *parser)
{
    return (enum ptx_space)(directive_index(parser, "global|const|shared|local|param|reg") + 1);
}

bool parser_at_space(const struct parser *parser)
{
    return space_at(parser) != PTX_GENERIC;
}

bool parser_accept_linkage(struct parser *parser, enum ptx_linkage *linkage)
{
    int index = directive_index(parser, "visible|weak|extern|common");
    if (index < 0)
        return false;
    *linkage = (enum ptx_linkage[]){PTX_VISIBLE, PTX_WEAK, PTX_EXTERN, PTX_WEAK}[index];
    parser_advance(parser);
    return true;
}

static struct error *parse_attributes(struct parser *parser, struct ptx_variable *head)
{
    int open = 0;
    do {
        if (parser->token.kind == TOKEN_END)
            return parser_error(parser, ")");
        open += parser_at(parser, "(") - parser_at(parser, ")");
        head->managed |= parser_at(parser, ".managed");
        parser_advance(parser);
    } while (open > 0);
    return NULL;
}

struct error *parse_declaration_head(struct parser *parser, struct ptx_variable *head)
{
    head->module = parser->module;
    head->space = space_at(parser);
    head->vector_length = 1;
    if (head->space == PTX_GENERIC)
        return parser_error(parser, "a state space");
    parser_advance(parser);
    bool describes_target = false; // After .ptr, a space and an alignment are those of what is pointed to.
    while (parser->token.kind == TOKEN_DIRECTIVE) {
        enum ptx_type type = ptx_type_named(parser->token.text + 1, parser->token.length - 1);
        int vector = directive_index(parser, "v2|v4|v8");
        if (parser_accept(parser, ".align")) {
            uint32_t alignment;
            TRY(parse_count(parser, &alignment));
            if (alignment & (alignment - 1))
                return parser_error(parser, "a power of two before this");
            head->alignment = describes_target ? head->alignment : alignment;
            continue;
        }
        if (parser_accept(parser, ".attribute")) {
            TRY(parse_attributes(parser, head));
            continue;
        }
        if (type)
            head->type = type;
        else if (vector >= 0)
            head->vector_length = 2U << vector;
        else if (parser_at(parser, ".ptr"))
            describes_target = true;
        else if (!describes_target || !parser_at_space(parser))
            return parser_error(parser, "a type");
        parser_advance(parser);
    }
    if (!head->type)
        return parser_error(parser, "a type");
    head->size = (uint64_t)MAX(ptx_type_bits(head->type) / 8, 1) * head->vector_length;
    head->alignment = MAX(head->alignment, head->alignment ? 1 : (uint32_t)head->size);
    return NULL;
}

enum { MOST_DIMENSIONS = 8 };

struct initializer {
    const struct ptx_variable *variable;
    uint64_t strides[MOST_DIMENSIONS + 2]; // Bytes that a pair of braces covers, by depth; 0 where unknown.
    VEC(uint8_t) bytes;
    VEC(struct ptx_relocation) relocations;
};

static void append_zeros(struct initializer *initializer, size_t count)
{
    VEC_RESERVE(initializer->bytes, initializer->bytes.count + count);
    memset(initializer->bytes.items + initializer->bytes.count, 0, count);
    initializer->bytes.count += count;
}

static struct error *parse_symbol_value(struct parser *parser, struct ptx_relocation *relocation)
{
    relocation->generic = parser_accept(parser, "generic");
    if (relocation->generic)
        TRY(parser_expect(parser, "("));
    TRY(parser_name(parser, &relocation->symbol));
    if (relocation->generic)
        TRY(parser_expect(parser, ")"));
    return parser_at(parser, "+") || parser_at(parser, "-") ? parse_integer(parser, &relocation->addend) : NULL;
}

static struct error *parse_element(struct parser *parser, struct initializer *initializer)
{
    enum ptx_type type = initializer->variable->type;
    size_t size = MAX(ptx_type_bits(type) / 8, 1);
    struct ptx_relocation relocation = {.offset = initializer->bytes.count, .size = (uint8_t)MIN(size, 8)};
    struct ptx_operand constant = {.kind = PTX_OPERAND_INTEGER};
    bool masked = parser->token.kind == TOKEN_NUMBER && *parser->next == '('; // 0xFF00(x) is one byte of x.
    if (masked) {
        int64_t mask;
        TRY(parse_integer(parser, &mask));
        TRY(parser_expect(parser, "("));
        relocation.shift = mask ? (uint8_t)__builtin_ctzll((uint64_t)mask) : 0;
    }
    if (parser->token.kind == TOKEN_WORD && !parser_at(parser, "WARP_SZ")) {
        TRY(parse_symbol_value(parser, &relocation));
        VEC_PUSH(initializer->relocations, relocation);
    } else {
        TRY(parse_constant(parser, &constant));
    }
    uint64_t bits = ptx_constant_bits(&constant, type) >> relocation.shift;
    append_zeros(initializer, size);
    memcpy(initializer->bytes.items + relocation.offset, &bits, relocation.size);
    return masked ? parser_expect(parser, ")") : NULL;
}

static struct error *parse_initial_value(struct parser *parser, struct initializer *initializer, unsigned depth)
{
    if (!parser_accept(parser, "{"))
        return parse_element(parser, initializer);
    if (depth > MOST_DIMENSIONS)
        return parser_error(parser, "less nesting");
    size_t end = initializer->bytes.count + initializer->strides[depth];
    while (!parser_accept(parser, "}")) {
        TRY(parse_initial_value(parser, initializer, depth + 1));
        if (!parser_at(parser, "}"))
            TRY(parser_expect(parser, ","));
    }
    if (depth > 0 && end > UINT32_MAX)
        return parser_error(parser, "an initial value under 4 GiB");
    if (depth > 0 && initializer->bytes.count < end)
        append_zeros(initializer, end - initializer->bytes.count);
    return NULL;
}

static struct error *parse_dimensions(struct parser *parser, struct ptx_variable *variable, uint64_t *strides)
{
    int64_t lengths[MOST_DIMENSIONS] = {0};
    unsigned count = 0;
    for (; parser_accept(parser, "["); count++) {
        if (count == MOST_DIMENSIONS)
            return parser_error(parser, "fewer dimensions");
        if (!parser_at(parser, "]"))
            TRY(parse_integer(parser, &lengths[count]));
        TRY(parser_expect(parser, "]"));
    }
    variable->is_array = count > 0;
    strides[count] = variable->size;
    for (unsigned i = count; i-- > 0;)
        if (__builtin_mul_overflow(strides[i + 1], lengths[i], &strides[i]) || strides[i] > LARGEST_VARIABLE)
            return parser_error(parser, "a variable of at most 1 TiB before this");
    variable->size = strides[0];
    return NULL;
}

struct error *parse_declarator(struct parser *parser, struct ptx_variable *variable)
{
    struct initializer initializer = {.variable = variable};
    TRY(parse_dimensions(parser, variable, initializer.strides));
    variable->variadic = variable->space == PTX_PARAM && variable->is_array && !variable->size;
    variable->size = variable->variadic ? PTX_MOST_VARIADIC_BYTES : variable->size;
    if (!parser_accept(parser, "="))
        return NULL;
    if (variable->type >= PTX_TEXREF)
        return parser_skip_past(parser, "}");
    struct error *error = parse_initial_value(parser, &initializer, 0);
    if (!variable->size)
        variable->size = initializer.bytes.count;
    if (!error && initializer.bytes.count > variable->size)
        error = parser_error(parser, "an initial value that fits its variable");
    variable->initial = (struct bytes){VEC_TO_ARENA(parser->arena, initializer.bytes), initializer.bytes.count};
    variable->relocations = VEC_TO_ARENA(parser->arena, initializer.relocations);
    variable->relocation_count = initializer.relocations.count;
    VEC_FREE(initializer.bytes);
    VEC_FREE(initializer.relocations);
    return error;
}
