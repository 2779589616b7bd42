// An unknown operand makes the result unknown, unless the other operand of && or || settles it.
#include "symbols/source/conditions.h"

#include "symbols/source/expansion.h"
#include "symbols/source/infixes.h"
#include "symbols/source/standard.h"

enum { DEEPEST_CONDITION = 100, LONGEST_CONDITION = 1 << 14 };

struct partial_number {
    bool is_known;
    int64_t value;
    const char *flag;
};

struct condition_reader {
    struct lexeme_range rest;
    struct macro_view view;
    struct arena *arena;
    unsigned depth;
    bool is_malformed;
    bool has_unsigned, has_negative; // With both, signed arithmetic may not be the compiler's.
};

static struct partial_number read_choice(struct condition_reader *reader);

static struct partial_number known(int64_t value)
{
    return (struct partial_number){true, value};
}

// A macro of the source's is in doubt because of some flag, which is what the user should be asked for.
static const char *flag_behind(const struct lexeme *name, struct macro_meaning meaning, struct arena *arena)
{
    if (meaning.macro && meaning.macro->branch && meaning.macro->branch->flag)
        return meaning.macro->branch->flag;
    return arena_string(arena, name->text, name->length);
}

enum truth test_defined(const struct lexeme *name, struct macro_view view, struct arena *arena, const char **flag)
{
    struct macro_meaning meaning = macro_find(view, name);
    if (meaning.is_certain && !needs_standard_header(meaning.macro))
        return meaning.macro->kind == MACRO_UNDEFINED ? TRUTH_FALSE : TRUTH_TRUE;

    *flag = flag_behind(name, meaning, arena);
    return TRUTH_UNKNOWN;
}

static struct partial_number read_defined(struct condition_reader *reader)
{
    bool has_parenthesis = range_accept(&reader->rest, "(");
    if (!range_starts_with_word(reader->rest)) {
        reader->is_malformed = true;
        return known(0);
    }

    struct partial_number result = {0};
    enum truth truth = test_defined(reader->rest.first++, reader->view, reader->arena, &result.flag);
    reader->is_malformed |= has_parenthesis && !range_accept(&reader->rest, ")");
    return truth == TRUTH_UNKNOWN ? result : known(truth == TRUTH_TRUE);
}

static struct partial_number read_name(struct condition_reader *reader, const struct lexeme *name)
{
    if (lexeme_is_one_of(name, "true|false"))
        return known(lexeme_is(name, "true"));

    struct macro_meaning meaning = macro_find(reader->view, name);
    if (!range_accept(&reader->rest, "(")) {
        if (meaning.is_certain && !name->is_doubtful)
            return known(0);
        return (struct partial_number){.flag = flag_behind(name, meaning, reader->arena)};
    }

    // It is a test such as __has_include(...).
    for (unsigned depth = 1; depth && !is_empty_range(reader->rest); reader->rest.first++) {
        depth += lexeme_is(reader->rest.first, "(");
        depth -= lexeme_is(reader->rest.first, ")");
    }
    return (struct partial_number){0};
}

static struct partial_number read_number(struct condition_reader *reader, const struct lexeme *literal)
{
    const char *text = arena_string(reader->arena, literal->text, literal->length);
    char *suffix;
    uint64_t value = strtoull(text, &suffix, 0);
    if (suffix[strspn(suffix, "uUlL")] || value > INT64_MAX)
        return (struct partial_number){0};

    reader->has_unsigned |= strpbrk(suffix, "uU") != NULL;
    return known((int64_t)value);
}

static struct partial_number read_operand(struct condition_reader *reader)
{
    if (is_empty_range(reader->rest) || reader->depth == DEEPEST_CONDITION) {
        reader->is_malformed = true;
        return known(0);
    }

    const struct lexeme *first = reader->rest.first++;
    if (lexeme_is(first, "defined"))
        return read_defined(reader);
    if (first->kind == SOURCE_LITERAL)
        return read_number(reader, first);
    if (first->kind == SOURCE_WORD && !lexeme_is(first, "not"))
        return read_name(reader, first);

    reader->depth++;
    struct partial_number result = lexeme_is(first, "(") ? read_choice(reader) : read_operand(reader);
    reader->depth--;

    if (lexeme_is(first, "("))
        reader->is_malformed |= !range_accept(&reader->rest, ")");
    else if (lexeme_is_one_of(first, "!|not"))
        result.value = !result.value;
    else if (lexeme_is(first, "~"))
        result.value = ~result.value;
    else if (lexeme_is(first, "-"))
        result.value = (int64_t)(0 - (uint64_t)result.value);
    else if (!lexeme_is(first, "+"))
        reader->is_malformed = true;
    reader->has_negative |= result.value < 0;
    return result;
}

static struct partial_number compute(enum infix infix, int64_t a, int64_t b)
{
    bool divides = infix == INFIX_DIVIDE || infix == INFIX_REMAINDER;
    bool shifts = infix == INFIX_SHIFT_LEFT || infix == INFIX_SHIFT_RIGHT;
    if ((divides && b <= 0) || (shifts && (b < 0 || b > 63)))
        return (struct partial_number){0};

    // clang-format off
    switch (infix) {
    case INFIX_LOGICAL_OR:  return known(a || b);
    case INFIX_LOGICAL_AND: return known(a && b);
    case INFIX_OR:          return known(a | b);
    case INFIX_XOR:         return known(a ^ b);
    case INFIX_AND:         return known(a & b);
    case INFIX_EQUAL:       return known(a == b);
    case INFIX_UNEQUAL:     return known(a != b);
    case INFIX_LESS:        return known(a < b);
    case INFIX_GREATER:     return known(a > b);
    case INFIX_AT_MOST:     return known(a <= b);
    case INFIX_AT_LEAST:    return known(a >= b);
    case INFIX_SHIFT_LEFT:  return known((int64_t)((uint64_t)a << b));
    case INFIX_SHIFT_RIGHT: return known(a >> b);
    case INFIX_ADD:         return known((int64_t)((uint64_t)a + (uint64_t)b));
    case INFIX_SUBTRACT:    return known((int64_t)((uint64_t)a - (uint64_t)b));
    case INFIX_MULTIPLY:    return known((int64_t)((uint64_t)a * (uint64_t)b));
    case INFIX_DIVIDE:      return known(a / b);
    case INFIX_REMAINDER:   return known(a % b);
    }
    // clang-format on
    return (struct partial_number){0};
}

static struct partial_number combine(enum infix infix, struct partial_number left, struct partial_number right)
{
    if (left.is_known && right.is_known)
        return compute(infix, left.value, right.value);

    struct partial_number other = left.is_known ? left : right;
    if (other.is_known && infix == INFIX_LOGICAL_OR && other.value)
        return known(true);
    if (other.is_known && infix == INFIX_LOGICAL_AND && !other.value)
        return known(false);
    return (struct partial_number){.flag = left.flag ? left.flag : right.flag};
}

static struct partial_number read_operations(struct condition_reader *reader, int least_precedence)
{
    struct partial_number result = read_operand(reader);
    for (;;) {
        const struct infix_spelling *next = accept_infix(&reader->rest, least_precedence);
        if (!next)
            return result;
        result = combine(next->infix, result, read_operations(reader, next->precedence + 1));
        reader->has_negative |= result.value < 0;
    }
}

static struct partial_number read_choice(struct condition_reader *reader)
{
    struct partial_number test = read_operations(reader, 0);
    if (reader->depth == DEEPEST_CONDITION || !range_accept(&reader->rest, "?"))
        return test;

    reader->depth++;
    struct partial_number yes = read_choice(reader);
    reader->is_malformed |= !range_accept(&reader->rest, ":");
    struct partial_number no = read_choice(reader);
    reader->depth--;

    if (!test.is_known)
        return test;
    return test.value ? yes : no;
}

// The operand of `defined` must not be expanded.
static void protect_defined_names(lexeme_list *lexemes)
{
    bool is_wanted = false;
    VEC_EACH(lexeme, *lexemes) {
        if (lexeme->kind != SOURCE_WORD)
            continue;
        lexeme->is_final = is_wanted;
        is_wanted = lexeme_is(lexeme, "defined");
    }
}

enum truth test_condition(struct lexeme_range condition, struct macro_view view, struct arena *arena, const char **flag)
{
    lexeme_list written = {0}, expanded = {0};
    append_lexemes(&written, condition);
    protect_defined_names(&written);

    struct expander expander = {view, arena, LONGEST_CONDITION};
    error_free(expand_macros(&expander, all_lexemes(&written), &expanded));
    struct condition_reader reader = {all_lexemes(&expanded), view, arena};
    struct partial_number result = read_choice(&reader);
    bool is_sound =
        !reader.is_malformed && is_empty_range(reader.rest) && !(reader.has_unsigned && reader.has_negative);
    VEC_FREE(written);
    VEC_FREE(expanded);

    *flag = result.flag;
    if (!is_sound || !result.is_known)
        return TRUTH_UNKNOWN;
    return result.value ? TRUTH_TRUE : TRUTH_FALSE;
}
