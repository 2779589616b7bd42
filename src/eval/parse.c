// The grammar of expressions. Nodes are built, and so checked, as they are parsed.
#include <ctype.h>
#include <errno.h>

#include "eval/tree.h"

enum { DEEPEST_EXPRESSION = 100, LONGEST_EXPRESSION = 4096 };

struct parser {
    struct builder builder;
    const char *at;
    unsigned depth;
};

static struct error *parse_expression(struct parser *parser, node_t *result);
static struct error *parse_unary(struct parser *parser, node_t *result);

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool accept(struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    if (!starts_with(parser->at, text) ||
        (is_word_character(text[length - 1]) && is_word_character(parser->at[length])))
        return false;
    parser->at = skip_spaces(parser->at + length);
    return true;
}

static struct error *syntax_error(const struct parser *parser)
{
    if (parser->at[0] == '=' || (parser->at[0] && strchr("+-*/|&^%", parser->at[0]) && parser->at[1] == '='))
        return error_new("An assignment cannot be part of an expression. To compare, write ==.");
    return *parser->at ? error_new("A syntax error in the expression, near `%s'.", parser->at)
                       : error_new("The expression ends too soon.");
}

static struct error *expect(struct parser *parser, const char *text)
{
    return accept(parser, text) ? NULL : syntax_error(parser);
}

static const char *take_text(struct parser *parser, size_t length)
{
    const char *text = arena_string(parser->builder.arena, parser->at, length);
    parser->at = skip_spaces(parser->at + length);
    return text;
}

// A name with its qualifiers, or an empty one.
static const char *take_name(struct parser *parser)
{
    size_t length = 0;
    while (!isdigit((unsigned char)*parser->at) &&
           (is_word_character(parser->at[length]) || starts_with(parser->at + length, "::")))
        length += parser->at[length] == ':' ? 2 : 1;
    if (length && parser->at[length] == '#') // One member of a pack.
        length += 1 + strspn(parser->at + length + 1, "0123456789");
    return take_text(parser, length);
}

static const struct type *parse_fundamental(struct parser *parser)
{
    unsigned longs = 0, shorts = 0, chars = 0, words = 0;
    const char *sign = "";
    for (;; words++) {
        if (accept(parser, "unsigned"))
            sign = "unsigned ";
        else if (accept(parser, "long"))
            longs++;
        else if (accept(parser, "short"))
            shorts++;
        else if (accept(parser, "char"))
            chars++;
        else if (!accept(parser, "int") && !accept(parser, "signed"))
            break;
    }
    const char *size = chars ? "char" : shorts ? "short" : longs > 1 ? "long long" : longs ? "long" : "int";
    return words ? type_builtin(arena_format(parser->builder.arena, "%s%s", sign, size)) : NULL;
}

// A variable hides a type of the same name.
static const struct type *parse_named_type(struct parser *parser)
{
    bool tagged =
        accept(parser, "struct") || accept(parser, "class") || accept(parser, "union") || accept(parser, "enum");
    struct symbols *symbols = parser->builder.environment->scope.symbols;
    const char *name = take_name(parser), *close = parser->at;
    for (int depth = 0; *parser->at == '<' && *close && (close == parser->at || depth); close++)
        depth += (*close == '<') - (*close == '>');
    const struct type *type = NULL;
    if (symbols && close != parser->at)
        type = symbols_find_type(
            symbols, arena_format(parser->builder.arena, "%s%.*s", name, (int)(close - parser->at), parser->at));
    if (type) {
        parser->at = skip_spaces(close);
        return type;
    }
    type = type_builtin(name);
    type = type || !symbols || !*name ? type : symbols_find_type(symbols, name);
    node_t variable;
    struct error *no_variable = type && !tagged ? build_name(&parser->builder, name, &variable) : NULL;
    error_free(no_variable);
    return tagged || no_variable ? type : NULL;
}

static void skip_qualifiers(struct parser *parser)
{
    while (accept(parser, "const") || accept(parser, "volatile"))
        continue;
}

static const struct type *parse_dimensions(struct parser *parser, const struct type *element, unsigned depth)
{
    char *end;
    if (depth == DEEPEST_EXPRESSION || !accept(parser, "["))
        return element;
    uint64_t count = strtoull(parser->at, &end, 0);
    parser->at = skip_spaces(end);
    element = accept(parser, "]") && count <= UINT32_MAX ? parse_dimensions(parser, element, depth + 1) : NULL;
    return element ? type_derive(parser->builder.arena, TYPE_ARRAY, element, count) : NULL;
}

// Gives null, having moved nothing, if no type is here.
static const struct type *parse_type(struct parser *parser)
{
    const char *start = parser->at;
    struct arena *arena = parser->builder.arena;
    skip_qualifiers(parser);
    const struct type *type = parse_fundamental(parser);
    type = type ? type : parse_named_type(parser);
    for (skip_qualifiers(parser); type && accept(parser, "*"); skip_qualifiers(parser))
        type = type_derive(arena, TYPE_POINTER, type, 0);
    if (type && accept(parser, "&"))
        return type_derive(arena, TYPE_REFERENCE, type, 0);
    bool points_to_array = type && accept(parser, "(*)");
    type = type ? parse_dimensions(parser, type, 0) : NULL;
    if (!type)
        parser->at = start;
    return type && points_to_array ? type_derive(arena, TYPE_POINTER, type, 0) : type;
}

static struct error *parse_number(struct parser *parser, node_t *result)
{
    const char *start = parser->at;
    char *end, *real_end;
    errno = 0;
    bool binary = start[0] == '0' && (start[1] | 0x20) == 'b';
    uint64_t value = binary ? strtoull(start + 2, &end, 2) : strtoull(start, &end, 0);
    bool too_large = errno == ERANGE;
    double real = strtod(start, &real_end);
    const char *name = "double";
    if (real_end > end && strcspn(start, ".eEpP") < (size_t)(real_end - start)) {
        end = real_end;
        if ((*end | 0x20) == 'f') {
            name = "float";
            real = strtof(start, NULL);
            end++;
        }
        value = double_bits(real);
    } else {
        size_t suffix = strspn(end, "uUlL");
        bool is_long = strcspn(end, "lL") < suffix, said_unsigned = strcspn(end, "uU") < suffix,
             may_be_unsigned = said_unsigned || start[0] == '0';
        is_long |= value > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
        bool is_unsigned = said_unsigned || value > (is_long ? INT64_MAX : INT32_MAX);
        name = is_long ? (is_unsigned ? "unsigned long" : "long") : is_unsigned ? "unsigned int" : "int";
        end += suffix;
        if (too_large)
            return error_new("The number %.*s is too large.", (int)(end - start), start);
    }
    if (is_word_character(*end))
        return error_new("Invalid number \"%.*s\".", (int)strcspn(start, " \t)"), start);
    parser->at = skip_spaces(end);
    *result = make_constant(&parser->builder, type_builtin(name), value);
    return NULL;
}

static struct error *parse_character(struct parser *parser, node_t *result)
{
    const char *at = parser->at + 1, *const letters = "abfnrtv";
    long value = (unsigned char)*at;
    if (*at == '\\' && (isdigit((unsigned char)at[1]) || at[1] == 'x')) {
        char *end;
        value = strtol(at + 1 + (at[1] == 'x'), &end, at[1] == 'x' ? 16 : 8);
        at = end - 1;
    } else if (*at == '\\' && at[1]) {
        value = strchr(letters, *++at) ? "\a\b\f\n\r\t\v"[strchr(letters, *at) - letters] : *at;
    }
    if (!*at || at[1] != '\'')
        return syntax_error(parser);
    parser->at = skip_spaces(at + 2);
    *result = make_constant(&parser->builder, type_builtin("char"), (uint64_t)sign_extend((uint64_t)value, 8));
    return NULL;
}

static struct error *parse_remembered(struct parser *parser, node_t *result)
{
    const struct value_history *history = parser->builder.environment->history;
    size_t count = history ? history->values.count : 0, number = count;
    if (accept(parser, "$"))
        number--;
    else if (isdigit((unsigned char)*parser->at))
        number = strtoul(take_text(parser, strspn(parser->at, "0123456789")), NULL, 10);
    if (number - 1 >= count)
        return error_new("The history has no such value.");
    struct remembered value = history->values.items[number - 1];
    if (!value.bytes && value.host_number)
        return error_new("$%zu is a value of the host's, which device code cannot use.", number);
    if (!value.bytes)
        return error_new("$%zu was too large, or too little of it could be read, to be kept.", number);
    *result = expression_of_bytes(value.type, value.bytes, parser->builder.arena);
    return NULL;
}

// @threadIdx(x,y,z) holds in that thread. Coordinates that are left out are free.
static struct error *parse_coordinate_test(struct parser *parser, node_t *result)
{
    const struct builder *builder = &parser->builder;
    node_t coordinates = NULL, actual = NULL, wanted = NULL;
    TRY(build_name(builder, take_name(parser), &coordinates));
    TRY(expect(parser, "("));
    *result = make_constant(builder, type_builtin("bool"), true);
    for (size_t axis = 0; axis == 0 || (axis < 3 && accept(parser, ",")); axis++) {
        TRY(parse_expression(parser, &wanted));
        TRY(build_member(builder, coordinates, (const char *[]){"x", "y", "z"}[axis], &actual));
        TRY(build_binary(builder, OPERATION_EQUAL, actual, wanted, &actual));
        TRY(build_binary(builder, OPERATION_BOTH, *result, actual, result));
    }
    return expect(parser, ")");
}

static struct error *parse_cast_operand(struct parser *parser, const struct type *type, bool reinterprets,
                                        node_t *result)
{
    TRY(expect(parser, "("));
    TRY(parse_expression(parser, result));
    if (reinterprets && type->kind == TYPE_POINTER)
        TRY(build_cast(&parser->builder, type_builtin("unsigned long"), *result, result));
    TRY(build_cast(&parser->builder, type, *result, result));
    return expect(parser, ")");
}

// After the opening parenthesis.
static struct error *parse_call(struct parser *parser, const char *name, node_t object, node_t *result)
{
    node_t arguments[MOST_ARGUMENTS];
    size_t count = 0;
    while (!accept(parser, ")")) {
        if (count == MOST_ARGUMENTS - 1)
            return error_new("A call can have up to %d arguments.", MOST_ARGUMENTS - 1);
        if (count)
            TRY(expect(parser, ","));
        TRY(parse_expression(parser, &arguments[count++]));
    }
    return build_call(&parser->builder, name, object, arguments, count, result);
}

// Takes the "<int>" of f<int>(x) into the name.
static const char *with_template_arguments(struct parser *parser, const char *name)
{
    size_t length = 0;
    for (int depth = 0; *parser->at == '<' && parser->at[length] && (!length || depth); length++)
        depth += (parser->at[length] == '<') - (parser->at[length] == '>');
    if (!length || *skip_spaces(parser->at + length) != '(')
        return name;
    return arena_format(parser->builder.arena, "%s%s", name, take_text(parser, length));
}

static struct error *parse_word(struct parser *parser, node_t *result)
{
    bool reinterprets = accept(parser, "reinterpret_cast");
    bool is_cast = reinterprets || accept(parser, "static_cast") || accept(parser, "const_cast");
    if (is_cast)
        TRY(expect(parser, "<"));
    const struct type *type = parse_type(parser);
    if (is_cast)
        TRY(type ? expect(parser, ">") : error_new("No type is named by `%s'.", parser->at));
    if (type)
        return parse_cast_operand(parser, type, reinterprets, result);
    const char *name = take_name(parser);
    if (!*name)
        return syntax_error(parser);
    struct error *no_variable = build_name(&parser->builder, name, result);
    if (!no_variable && (*parser->at != '(' || (*result)->type->kind == TYPE_STRUCT))
        return NULL;
    name = with_template_arguments(parser, name);
    if (!accept(parser, "("))
        return no_variable;
    error_free(no_variable);
    return parse_call(parser, name, NULL, result);
}

static struct error *parse_primary(struct parser *parser, node_t *result)
{
    char first = parser->at[0];
    if (isdigit((unsigned char)first) || (first == '.' && isdigit((unsigned char)parser->at[1])))
        return parse_number(parser, result);
    if (first == '\'')
        return parse_character(parser, result);
    const struct environment *environment = parser->builder.environment;
    if (environment->new_value && (*result = accept(parser, "$new")   ? environment->new_value
                                             : accept(parser, "$old") ? environment->old_value
                                                                      : NULL))
        return NULL;
    if ((first == '$' || first == '%') && isalpha((unsigned char)parser->at[1])) {
        parser->at++;
        return build_register(&parser->builder, take_name(parser), result);
    }
    if (accept(parser, "$"))
        return parse_remembered(parser, result);
    if (accept(parser, "@"))
        return parse_coordinate_test(parser, result);
    if (!accept(parser, "("))
        return parse_word(parser, result);
    TRY(parse_expression(parser, result));
    return expect(parser, ")");
}

static struct error *parse_postfix(struct parser *parser, node_t *result)
{
    TRY(parse_primary(parser, result));
    for (node_t index = NULL;;) {
        if (accept(parser, "[")) {
            TRY(parse_expression(parser, &index));
            TRY(expect(parser, "]"));
            TRY((*result)->type->kind == TYPE_STRUCT
                    ? build_operator_call(&parser->builder, "[]", *result, index, result)
                    : build_index(&parser->builder, *result, index, result));
        } else if ((*result)->type->kind == TYPE_STRUCT && accept(parser, "(")) {
            TRY(parse_call(parser, "operator()", *result, result));
        } else if (accept(parser, ".") || accept(parser, "->")) {
            const char *name = take_name(parser);
            if (!*name)
                return syntax_error(parser);
            TRY(accept(parser, "(") ? parse_call(parser, name, *result, result)
                                    : build_member(&parser->builder, *result, name, result));
        } else {
            return NULL;
        }
    }
}

static const struct type *parse_type_in_parentheses(struct parser *parser)
{
    const char *start = parser->at;
    const struct type *type = accept(parser, "(") ? parse_type(parser) : NULL;
    if (type && accept(parser, ")"))
        return type;
    parser->at = start;
    return NULL;
}

static struct error *parse_prefixed(struct parser *parser, node_t *result)
{
    char sign = *parser->at;
    if (starts_with(parser->at, "++") || starts_with(parser->at, "--"))
        return error_new("An assignment cannot be part of an expression. Write `set var x += 1`.");
    if (sign && strchr("+-!~*&", sign)) {
        take_text(parser, 1);
        TRY(parse_unary(parser, result));
        return sign != '&' && (*result)->type->kind == TYPE_STRUCT
                   ? build_operator_call(&parser->builder, (char[]){sign, 0}, *result, NULL, result)
                   : build_unary(&parser->builder, sign, *result, result);
    }
    bool is_size = accept(parser, "sizeof");
    const struct type *type = parse_type_in_parentheses(parser);
    if (!is_size && !type)
        return parse_postfix(parser, result);
    if (!is_size || !type)
        TRY(parse_unary(parser, result));
    if (!is_size)
        return build_cast(&parser->builder, type, *result, result);
    *result = make_constant(&parser->builder, type_builtin("unsigned long"), (type ? type : (*result)->type)->size);
    return NULL;
}

static struct error *too_complex(void)
{
    return error_new("The expression is nested more than %d deep.", DEEPEST_EXPRESSION);
}

static struct error *parse_unary(struct parser *parser, node_t *result)
{
    if (++parser->depth > DEEPEST_EXPRESSION)
        return too_complex();
    TRY(parse_prefixed(parser, result));
    parser->depth--;
    return NULL;
}

// Longer spellings come before their prefixes.
static const struct {
    const char *spelling;
    int precedence;
    enum operation operation;
} binaries[] = {
    {"||", 1, OPERATION_EITHER},    {"&&", 2, OPERATION_BOTH},       {"|", 3, OPERATION_OR},
    {"^", 4, OPERATION_XOR},        {"&", 5, OPERATION_AND},         {"==", 6, OPERATION_EQUAL},
    {"!=", 6, OPERATION_UNEQUAL},   {"<<", 8, OPERATION_SHIFT_LEFT}, {">>", 8, OPERATION_SHIFT_RIGHT},
    {"<=", 7, OPERATION_AT_MOST},   {">=", 7, OPERATION_AT_LEAST},   {"<", 7, OPERATION_LESS},
    {">", 7, OPERATION_GREATER},    {"@", 9, OPERATION_REPEAT},      {"+", 10, OPERATION_ADD},
    {"-", 10, OPERATION_SUBTRACT},  {"*", 11, OPERATION_MULTIPLY},   {"/", 11, OPERATION_DIVIDE},
    {"%", 11, OPERATION_REMAINDER},
};

static struct error *parse_binary(struct parser *parser, int lowest, node_t *result)
{
    TRY(parse_unary(parser, result));
    for (;;) {
        size_t i = 0;
        while (i < COUNT_OF(binaries) && !starts_with(parser->at, binaries[i].spelling))
            i++;
        if (i == COUNT_OF(binaries) || binaries[i].precedence < lowest)
            return NULL;
        node_t right = NULL;
        accept(parser, binaries[i].spelling);
        TRY(parse_binary(parser, binaries[i].precedence + 1, &right));
        bool is_overloaded = binaries[i].operation != OPERATION_REPEAT &&
                             ((*result)->type->kind == TYPE_STRUCT || right->type->kind == TYPE_STRUCT);
        TRY(is_overloaded ? build_operator_call(&parser->builder, binaries[i].spelling, *result, right, result)
                          : build_binary(&parser->builder, binaries[i].operation, *result, right, result));
    }
}

static struct error *parse_expression(struct parser *parser, node_t *result)
{
    node_t yes = NULL, no = NULL;
    TRY(parse_binary(parser, 1, result));
    if (accept(parser, "?")) {
        if (++parser->depth > DEEPEST_EXPRESSION)
            return too_complex();
        TRY(parse_expression(parser, &yes));
        TRY(expect(parser, ":"));
        TRY(parse_expression(parser, &no));
        TRY(build_choice(&parser->builder, *result, yes, no, result));
        parser->depth--;
    }
    return (*result)->depth > 4 * DEEPEST_EXPRESSION ? too_complex() : NULL;
}

struct error *expression_compile(const char *text, const struct environment *environment, struct arena *arena,
                                 const struct expression **result)
{
    if (strlen(text) > LONGEST_EXPRESSION)
        return error_new("The expression is longer than %d characters.", LONGEST_EXPRESSION);
    struct parser parser = {{environment, arena}, skip_spaces(text)};
    TRY(parse_expression(&parser, result));
    return *parser.at ? syntax_error(&parser) : NULL;
}

struct error *condition_compile(const char *text, const struct environment *environment, struct arena *arena,
                                const struct expression **result)
{
    TRY(expression_compile(text, environment, arena, result));
    TRY(build_cast(&(struct builder){environment, arena}, type_builtin("bool"), *result, result));
    *result = add_screen(*result, arena);
    return NULL;
}

struct error *expression_type_of(const char *text, const struct environment *environment, struct arena *arena,
                                 const struct type **result)
{
    struct parser parser = {{environment, arena}, skip_spaces(text)};
    node_t node = NULL;
    *result = strlen(text) <= LONGEST_EXPRESSION ? parse_type(&parser) : NULL;
    if (*result && !*parser.at)
        return NULL;
    struct environment idle = *environment;
    idle.makes_no_calls = true;
    TRY(expression_compile(text, &idle, arena, &node));
    *result = node->type;
    return NULL;
}
