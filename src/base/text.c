#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

// Returns the end of the text, with room after it for `extra` bytes and a zero.
static char *make_room(struct text *text, size_t extra)
{
    text->bytes = vec_reserve(text->bytes, &text->capacity, text->length + extra + 1, 1);
    return text->bytes + text->length;
}

void text_append(struct text *text, const char *bytes, size_t length)
{
    char *end = make_room(text, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = 0;
    text->length += length;
}

void text_add_stream(struct text *text, FILE *file)
{
    char buffer[BUFSIZ];
    for (;;) {
        size_t got = fread(buffer, 1, sizeof buffer, file);
        if (!got)
            return;
        text_append(text, buffer, got);
    }
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        return;

    vsnprintf(make_room(text, (size_t)length), (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const struct text *text)
{
    return text->length ? text->bytes : "";
}

char *text_take(struct text *text)
{
    *make_room(text, 0) = 0;
    char *string = text->bytes;
    *text = (struct text){0};
    return string;
}

void text_release(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && string_equal(string + length - suffix_length, suffix);
}

const char *skip_spaces(const char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    return string;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int word_index(const char *list, const char *word, size_t length)
{
    for (int index = 0;; index++) {
        size_t span = strcspn(list, "|");
        if (span == length && memcmp(list, word, length) == 0)
            return index;
        if (!list[span])
            return -1;
        list += span + 1;
    }
}

enum { LONGEST_SUGGESTION = 63 };

// Counts the insertions, deletions, replacements and swaps of two neighbours that turn one word into the other.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    // cost[i][j] is the distance between the first i letters of a and the first j of b.
    uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++)
        cost[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= b_length; j++)
        cost[0][j] = (uint8_t)j;

    for (size_t i = 1; i <= a_length; i++) {
        for (size_t j = 1; j <= b_length; j++) {
            int replacement = a[i - 1] == b[j - 1] ? 0 : 1;
            int best = cost[i - 1][j - 1] + replacement;
            best = MIN(best, cost[i - 1][j] + 1);
            best = MIN(best, cost[i][j - 1] + 1);

            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (swapped)
                best = MIN(best, cost[i - 2][j - 2] + 1);

            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->word);
    size_t candidate_length = strlen(candidate);
    if (length > LONGEST_SUGGESTION || candidate_length > LONGEST_SUGGESTION)
        return;

    // About one mistake in four letters still reads as the same word.
    size_t distance = edit_distance(suggestion->word, length, candidate, candidate_length);
    if (distance > (length + 1) / 4)
        return;

    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
