// Parses declarations and initial values.
#include "ptx/declaration.h"

#include "base/text.h"
#include "ptx/constant.h"

#define LARGEST_VARIABLE (UINT64_C(1) << 40)

// The position of the token, without its dot, in a list such as "a|b". It is -1 for any other token.
static int directive_index(const struct ptx_parser *parser, const char *list)
{
    const struct ptx_token *token = &parser->token;
    return token->kind == TOKEN_DIRECTIVE ? word_index(list, token->text + 1, token->length - 1) : -1;
}

static enum ptx_space space_at(const struct ptx_parser *parser)
{
    const struct ptx_token *token = &parser->token;
    return token->kind == TOKEN_DIRECTIVE ? ptx_space_named(token->text + 1, token->length - 1) : PTX_GENERIC;
}

bool parser_at_space(const struct ptx_parser *parser)
{
    return space_at(parser) != PTX_GENERIC;
}

bool parser_accept_linkage(struct ptx_parser *parser, enum ptx_linkage *linkage)
{
    int index = directive_index(parser, "visible|weak|extern|common");
    if (index < 0)
        return false;

    static const enum ptx_linkage linkages[] = {PTX_VISIBLE, PTX_WEAK, PTX_EXTERN, PTX_WEAK};
    *linkage = linkages[index];
    parser_advance(parser);
    return true;
}

static struct error *parse_attributes(struct ptx_parser *parser, struct ptx_variable *head)
{
    int open = 0;
    do {
        if (parser->token.kind == TOKEN_END)
            return parser_error(parser, ")");
        if (parser_at(parser, "("))
            open++;
        else if (parser_at(parser, ")"))
            open--;
        else if (parser_at(parser, ".managed"))
            head->managed = true;
        parser_advance(parser);
    } while (open > 0);
    return NULL;
}

static struct error *parse_alignment(struct ptx_parser *parser, uint32_t *alignment)
{
    TRY(parse_count(parser, alignment));
    return *alignment & (*alignment - 1) ? parser_error(parser, "a power of two before this") : NULL;
}

// One directive of a declaration's head. After .ptr, a space and an alignment are those of what is pointed to.
static struct error *parse_qualifier(struct ptx_parser *parser, struct ptx_variable *head, bool *after_ptr)
{
    if (parser_accept(parser, ".align")) {
        uint32_t of_target;
        return parse_alignment(parser, *after_ptr ? &of_target : &head->alignment);
    }
    if (parser_accept(parser, ".attribute"))
        return parse_attributes(parser, head);

    enum ptx_type type = ptx_type_named(parser->token.text + 1, parser->token.length - 1);
    int vector = directive_index(parser, "v2|v4|v8");
    if (type)
        head->type = type;
    else if (vector >= 0)
        head->vector_length = 2U << vector;
    else if (parser_at(parser, ".ptr"))
        *after_ptr = true;
    else if (!*after_ptr || !parser_at_space(parser))
        return parser_error(parser, "a type");

    parser_advance(parser);
    return NULL;
}

static size_t bytes_of(enum ptx_type type)
{
    return MAX(ptx_type_bits(type) / 8, 1);
}

struct error *parse_declaration_head(struct ptx_parser *parser, struct ptx_variable *head)
{
    head->module = parser->module;
    head->space = space_at(parser);
    head->vector_length = 1;
    if (head->space == PTX_GENERIC)
        return parser_error(parser, "a state space");
    parser_advance(parser);

    bool after_ptr = false;
    while (parser->token.kind == TOKEN_DIRECTIVE)
        TRY(parse_qualifier(parser, head, &after_ptr));
    if (!head->type)
        return parser_error(parser, "a type");

    head->size = bytes_of(head->type) * head->vector_length;
    if (!head->alignment)
        head->alignment = (uint32_t)head->size;
    return NULL;
}

enum { MOST_DIMENSIONS = 8 };

struct ptx_initializer {
    const struct ptx_variable *variable;
    uint64_t strides[MOST_DIMENSIONS + 2]; // Bytes that a pair of braces covers, by depth; 0 where unknown.
    VEC(uint8_t) bytes;
    VEC(struct ptx_relocation) relocations;
};

static void append_zeros(struct ptx_initializer *initializer, size_t count)
{
    VEC_RESERVE(initializer->bytes, initializer->bytes.count + count);
    memset(initializer->bytes.items + initializer->bytes.count, 0, count);
    initializer->bytes.count += count;
}

static struct error *parse_symbol_value(struct ptx_parser *parser, struct ptx_relocation *relocation)
{
    relocation->generic = parser_accept(parser, "generic");
    if (relocation->generic)
        TRY(parser_expect(parser, "("));
    TRY(parser_name(parser, &relocation->symbol));
    if (relocation->generic)
        TRY(parser_expect(parser, ")"));
    return parse_offset(parser, &relocation->addend);
}

// A symbol leaves zeros in the bytes, and a relocation that will fill them.
static struct error *parse_element(struct ptx_parser *parser, struct ptx_initializer *initializer)
{
    enum ptx_type type = initializer->variable->type;
    size_t size = bytes_of(type);
    struct ptx_relocation relocation = {.offset = initializer->bytes.count, .size = (uint8_t)MIN(size, 8)};
    struct ptx_operand constant = {.kind = PTX_OPERAND_INTEGER};

    bool masked = parser->token.kind == TOKEN_NUMBER && *parser->next == '('; // 0xFF00(x) is one byte of x.
    if (masked) {
        int64_t mask;
        TRY(parse_integer(parser, &mask));
        TRY(parser_expect(parser, "("));
        relocation.shift = mask ? (uint8_t)__builtin_ctzll((uint64_t)mask) : 0;
    }

    if (parser_at_symbol(parser)) {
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

// An inner pair of braces that gives too few elements is padded with zeros.
static struct error *parse_initial_value(struct ptx_parser *parser, struct ptx_initializer *initializer, unsigned depth)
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

static struct error *parse_dimensions(struct ptx_parser *parser, struct ptx_variable *variable, uint64_t *strides)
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

struct error *parse_declarator(struct ptx_parser *parser, struct ptx_variable *variable)
{
    struct ptx_initializer initializer = {.variable = variable};
    TRY(parse_dimensions(parser, variable, initializer.strides));
    variable->variadic = variable->space == PTX_PARAM && variable->is_array && !variable->size;
    if (variable->variadic)
        variable->size = PTX_MOST_VARIADIC_BYTES;

    if (!parser_accept(parser, "="))
        return NULL;
    if (ptx_type_is_opaque(variable->type)) // Its fields are ignored.
        return parser_skip_past(parser, "}");

    struct error *error = parse_initial_value(parser, &initializer, 0);
    if (!variable->size) // It was declared with [].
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
