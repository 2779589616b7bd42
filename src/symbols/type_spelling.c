// Rewrites a type's name a token at a time.
#include "symbols/type_spelling.h"

#include <ctype.h>

struct qualifiers {
    bool is_const, is_volatile;
};

struct speller {
    struct text *text;
    size_t start; // Where the name begins in the text.
    const char *at;

    // Qualifiers wait until the type that they belong to has been written. There is a set for each open bracket.
    VEC(struct qualifiers) waiting;
};

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || !isascii(c);
}

static size_t measure_word(const char *at)
{
    size_t length = 0;
    while (is_word_character(at[length]))
        length++;
    return length;
}

static char last_written(const struct speller *speller)
{
    const struct text *text = speller->text;
    return text->length > speller->start ? text->bytes[text->length - 1] : '\0';
}

static void write_word(struct speller *speller, const char *word, size_t length)
{
    if (is_word_character(last_written(speller)))
        text_add(speller->text, " ");
    text_append(speller->text, word, length);
}

static void write_qualifiers(struct speller *speller)
{
    struct qualifiers *waiting = &VEC_LAST(speller->waiting);
    if (waiting->is_const)
        text_add(speller->text, " const");
    if (waiting->is_volatile)
        text_add(speller->text, " volatile");
    *waiting = (struct qualifiers){0};
}

// The keywords may come in any order, as in "long unsigned int". Gives false if none is next.
static bool spell_arithmetic_type(struct speller *speller)
{
    enum { UNSIGNED, SIGNED, LONG, SHORT, CHAR, DOUBLE, INT128, INT, KEYWORD_COUNT };
    unsigned counts[KEYWORD_COUNT] = {0};
    const char *start = speller->at;
    for (;;) {
        size_t length = measure_word(speller->at);
        int keyword = word_index("unsigned|signed|long|short|char|double|__int128|int", speller->at, length);
        if (keyword < 0)
            break;
        counts[keyword]++;
        speller->at = skip_spaces(speller->at + length);
    }
    if (speller->at == start)
        return false;

    const char *size = "int";
    if (counts[CHAR])
        size = counts[SIGNED] ? "signed char" : "char";
    else if (counts[DOUBLE])
        size = counts[LONG] ? "long double" : "double";
    else if (counts[LONG])
        size = counts[LONG] > 1 ? "long long" : "long";
    else if (counts[SHORT])
        size = "short";
    else if (counts[INT128])
        size = "__int128";

    if (counts[UNSIGNED])
        write_word(speller, "unsigned", strlen("unsigned"));
    write_word(speller, size, strlen(size));
    return true;
}

static void spell_word(struct speller *speller)
{
    if (spell_arithmetic_type(speller))
        return;

    const char *word = speller->at;
    size_t length = measure_word(word);
    speller->at += length;

    // A number loses its suffix.
    while (isdigit((unsigned char)*word) && strchr("uUlL", word[length - 1]))
        length--;

    if (word_index("const", word, length) >= 0)
        VEC_LAST(speller->waiting).is_const = true;
    else if (word_index("volatile", word, length) >= 0)
        VEC_LAST(speller->waiting).is_volatile = true;
    else
        write_word(speller, word, length);
}

static void spell_sign(struct speller *speller)
{
    char sign = *speller->at;
    speller->at++;

    bool opens_declarator = sign == '(' && (*speller->at == '*' || *speller->at == '&');
    if (strchr("*&,>)[", sign) || opens_declarator)
        write_qualifiers(speller);

    if (sign == '<' || sign == '(')
        VEC_PUSH(speller->waiting, {0});
    else if ((sign == '>' || sign == ')') && speller->waiting.count > 1)
        speller->waiting.count--;

    if (sign == '>' && last_written(speller) == '>')
        text_add(speller->text, " ");
    text_append(speller->text, &sign, 1);
    if (sign == ',')
        text_add(speller->text, " ");
}

void text_add_type_spelling(struct text *text, const char *name)
{
    struct speller speller = {.text = text, .start = text->length, .at = skip_spaces(name)};
    VEC_PUSH(speller.waiting, {0});

    while (*speller.at) {
        // Only gdb puts this cast before a character.
        if (starts_with(speller.at, "(char)'"))
            speller.at += strlen("(char)");

        if (is_word_character(*speller.at))
            spell_word(&speller);
        else
            spell_sign(&speller);
        speller.at = skip_spaces(speller.at);
    }

    write_qualifiers(&speller);
    VEC_FREE(speller.waiting);
}
