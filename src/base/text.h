// A growing string, and small string helpers.
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

// A zeroed text is empty.
struct text {
    char *bytes;
    size_t length, capacity;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_stream(struct text *text, FILE *file); // Reads to the end of the file.
PRINTF_LIKE(2, 3) void text_format(struct text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vformat(struct text *text, const char *format, va_list arguments);
const char *text_string(const struct text *text);
char *text_take(struct text *text); // The caller frees the result; the text becomes empty.
void text_release(struct text *text);
#define AUTO_TEXT __attribute__((cleanup(text_release)))

static inline bool string_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix);
const char *skip_spaces(const char *string);
const char *base_name(const char *path);

// Returns the position of a word in a list such as "rn|rz|rm", or -1.
int word_index(const char *list, const char *word, size_t length);

// Keeps the candidate nearest to a misspelt word. `best` stays null unless one is near enough to suggest.
struct suggestion {
    const char *word, *best;
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
