// Parses literals.
#include "eval/literals.h"

#include <ctype.h>
#include <errno.h>

struct number_literal {
    const char *end; // Just after its suffix.
    const char *type_name;
    uint64_t scalar;
    bool is_too_large;
};

static const char *integer_type_name(uint64_t value, bool is_decimal, const char *suffix, size_t suffix_length)
{
    bool says_long = strcspn(suffix, "lL") < suffix_length;
    bool says_unsigned = strcspn(suffix, "uU") < suffix_length;

    // A literal in another base becomes unsigned before it becomes long.
    uint64_t largest_in_32_bits = says_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX;
    if (says_long || value > largest_in_32_bits)
        return says_unsigned || value > INT64_MAX ? "unsigned long" : "long";
    return says_unsigned || value > INT32_MAX ? "unsigned int" : "int";
}

static struct number_literal read_number_literal(const char *start)
{
    char *integer_end;
    bool is_binary = starts_with(start, "0b") || starts_with(start, "0B");
    errno = 0;
    uint64_t integer = is_binary ? strtoull(start + 2, &integer_end, 2) : strtoull(start, &integer_end, 0);
    bool is_too_large = errno == ERANGE;

    // It is a float if it reads further as one, and that is owed to a point or an exponent.
    char *real_end;
    double real = strtod(start, &real_end);
    if (real_end > integer_end && start + strcspn(start, ".eEpP") < real_end) {
        if (*real_end == 'f' || *real_end == 'F')
            return (struct number_literal){real_end + 1, "float", double_bits(strtof(start, NULL))};
        return (struct number_literal){real_end, "double", double_bits(real)};
    }

    size_t suffix_length = strspn(integer_end, "uUlL");
    const char *name = integer_type_name(integer, start[0] != '0', integer_end, suffix_length);
    return (struct number_literal){integer_end + suffix_length, name, integer, is_too_large};
}

struct error *parse_number_literal(struct expression_parser *parser, node_t *result)
{
    const char *start = parser->at;
    struct number_literal literal = read_number_literal(start);
    if (literal.is_too_large)
        return error_new("The number %.*s is too large.", (int)(literal.end - start), start);
    if (is_word_character(*literal.end))
        return error_new("Invalid number \"%.*s\".", (int)strcspn(start, " \t)"), start);

    parser->at = skip_spaces(literal.end);
    *result = make_constant(&parser->builder, type_builtin(literal.type_name), literal.scalar);
    return NULL;
}

// Reads what follows a backslash, and gives where it ends.
static const char *read_escape(const char *text, long *value)
{
    static const char letters[] = "abfnrtv";
    static const char meanings[] = "\a\b\f\n\r\t\v";
    char *end;

    if (*text == 'x') {
        *value = strtol(text + 1, &end, 16);
        return end;
    }
    if (isdigit((unsigned char)*text)) {
        *value = strtol(text, &end, 8);
        return end;
    }

    const char *letter = strchr(letters, *text);
    *value = letter ? meanings[letter - letters] : *text;
    return text + 1;
}

struct error *parse_character_literal(struct expression_parser *parser, node_t *result)
{
    const char *text = parser->at + 1;
    if (!*text)
        return syntax_error(parser);

    long value = (unsigned char)*text;
    const char *end = text + 1;
    if (text[0] == '\\' && text[1])
        end = read_escape(text + 1, &value);
    if (*end != '\'')
        return syntax_error(parser);

    parser->at = skip_spaces(end + 1);
    *result = make_constant(&parser->builder, type_builtin("char"), (uint64_t)sign_extend((uint64_t)value, 8));
    return NULL;
}
