// Turns a program's bytes into JSON strings. JSON must be UTF-8, and a program's output and paths need not be.
#pragma once

#include <jansson.h>
#include <stddef.h>

// Each byte that is not part of a UTF-8 character becomes U+FFFD.
json_t *json_text_of(const char *bytes, size_t length);

// The same for a string. Null gives null, which json_pack's "o*" leaves out.
json_t *json_text(const char *text);

// For a path or a name in a report. It is decoded as text_add_as_utf8 does it, and null gives JSON's null.
json_t *json_name(const char *name);

// How many of the last bytes begin a character without finishing it. Output that arrives in pieces holds these back.
size_t unfinished_character(const char *bytes, size_t length);
