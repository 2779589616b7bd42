// Any text gives tokens, since the source may have been edited since it was compiled.
#include "symbols/source/tokens.h"

#include <ctype.h>

#include "base/map.h"
#include "base/text.h"

enum { LONGEST_DEFINITION = 1 << 14 };

struct source_lexer {
    const char *at;
    unsigned line, conditions;
    source_token_list *tokens;
    VEC(uint32_t) open_brackets;
    struct number_map definitions; // By the hash of a macro's name.
};

bool token_is(const struct source_token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

bool token_is_one_of(const struct source_token *token, const char *list)
{
    return token->length && word_index(list, token->text, token->length) >= 0;
}

static bool is_word_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *past_word(const char *at)
{
    while (is_word_letter(*at))
        at++;
    return at;
}

static const char *past_text(const char *at, const char *text)
{
    const char *found = strstr(at, text);
    return found ? found + strlen(text) : at + strlen(at);
}

// A backslash at the end of a line joins the next one to it.
static const char *end_of_line(const char *at)
{
    for (; *at && *at != '\n'; at++) {
        if (starts_with(at, "\\\n"))
            at++;
        else if (starts_with(at, "\\\r\n"))
            at += 2;
    }
    return at;
}

static const char *past_quoted(const char *at)
{
    char quote = *at;
    for (at++; *at && *at != quote && *at != '\n'; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at == quote ? at + 1 : at;
}

// `at` is the quote in R"delimiter( ... )delimiter".
static const char *past_raw_string(const char *at)
{
    AUTO_TEXT struct text ending = {0};
    text_format(&ending, ")%.*s\"", (int)strcspn(at + 1, "(\n"), at + 1);
    return past_text(at + 1, ending.bytes);
}

static const char *past_number(const char *at)
{
    while (is_word_letter(*at) || *at == '.' || (*at == '\'' && is_word_letter(at[1]))) {
        bool has_signed_exponent = strchr("eEpP", *at) && (at[1] == '+' || at[1] == '-');
        at += has_signed_exponent ? 2 : 1;
    }
    return at;
}

static const char *past_mark(const char *at)
{
    static const char *const long_marks[] = {"<<=", ">>=", "::", "->", "++", "--", "==", "!=", "<=", ">=", "&&",
                                             "||",  "<<",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    for (size_t i = 0; i < COUNT_OF(long_marks); i++)
        if (*at == *long_marks[i] && starts_with(at, long_marks[i]))
            return at + strlen(long_marks[i]);
    return at + 1;
}

static void note_definition(struct source_lexer *lexer, const char *name)
{
    name += strspn(name, " \t");
    const char *definition = past_word(name);
    if (end_of_line(definition) - definition <= LONGEST_DEFINITION)
        number_map_put(&lexer->definitions, hash_bytes(name, (size_t)(definition - name)), (void *)definition);
}

static const char *past_directive(struct source_lexer *lexer)
{
    const char *name = lexer->at + 1 + strspn(lexer->at + 1, " \t");
    if (starts_with(name, "if"))
        lexer->conditions++;
    else if (starts_with(name, "endif") && lexer->conditions)
        lexer->conditions--;
    else if (starts_with(name, "define"))
        note_definition(lexer, name + strlen("define"));

    // A comment that begins in a directive may go on past its line.
    const char *end = end_of_line(name);
    const char *comment = memmem(name, (size_t)(end - name), "/*", 2);
    const char *comment_end = comment ? past_comment(comment) : end;
    return MAX(end, comment_end);
}

// Brackets need not balance, because both sides of an #if are read. One that closes nothing is left alone.
static void pair_bracket(struct source_lexer *lexer, uint32_t index)
{
    struct source_token *tokens = lexer->tokens->items;
    if (token_is_one_of(&tokens[index], "(|[|{"))
        VEC_PUSH(lexer->open_brackets, index);

    int closing = word_index(")|]|}", tokens[index].text, tokens[index].length);
    if (closing < 0 || !lexer->open_brackets.count)
        return;

    uint32_t open = VEC_LAST(lexer->open_brackets);
    if (*tokens[open].text != "([{"[closing])
        return;
    tokens[open].partner = index;
    tokens[index].partner = open;
    lexer->open_brackets.count--;
}

// Gives the token's end.
static const char *add_token(struct source_lexer *lexer, enum source_token_kind kind, const char *end)
{
    uint32_t index = (uint32_t)lexer->tokens->count;
    VEC_PUSH(*lexer->tokens, {kind, lexer->at, (uint32_t)(end - lexer->at), lexer->line, lexer->conditions, index});
    if (kind == SOURCE_MARK)
        pair_bracket(lexer, index);

    struct source_token *token = &VEC_LAST(*lexer->tokens);
    if (kind == SOURCE_WORD)
        token->definition = number_map_get(&lexer->definitions, hash_bytes(token->text, token->length));
    if (token->definition)
        token->definition_length = (uint32_t)(end_of_line(token->definition) - token->definition);
    return end;
}

const char *past_comment(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return end_of_line(at);
    if (at[0] == '/' && at[1] == '*')
        return past_text(at + 2, "*/");
    return at;
}

const char *past_token(const char *at, enum source_token_kind *kind)
{
    *kind = SOURCE_LITERAL;
    if (*at == '"' || *at == '\'')
        return past_quoted(at);
    if (isdigit((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1])))
        return past_number(at);

    const char *end = past_word(at);
    if (*end == '"' && word_index("R|LR|uR|UR|u8R", at, (size_t)(end - at)) >= 0)
        return past_raw_string(end);

    *kind = end > at ? SOURCE_WORD : SOURCE_MARK;
    return end > at ? end : past_mark(at);
}

// Reads one token or one thing to skip, and gives its end.
static const char *read_next(struct source_lexer *lexer)
{
    const char *at = lexer->at;
    if (isspace((unsigned char)*at) || *at == '\\')
        return at + 1;
    if (*at == '#')
        return past_directive(lexer);

    const char *end = past_comment(at);
    if (end > at)
        return end;

    enum source_token_kind kind;
    end = past_token(at, &kind);
    return add_token(lexer, kind, end);
}

void split_source(const char *text, source_token_list *tokens)
{
    struct source_lexer lexer = {.at = text, .line = 1, .tokens = tokens};
    add_token(&lexer, SOURCE_END, text);

    while (*lexer.at) {
        for (const char *end = read_next(&lexer); lexer.at < end; lexer.at++)
            if (*lexer.at == '\n')
                lexer.line++;
    }

    add_token(&lexer, SOURCE_END, lexer.at);
    VEC_FREE(lexer.open_brackets);
    number_map_release(&lexer.definitions);
}
