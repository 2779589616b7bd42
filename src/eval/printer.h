// What the files that write a value's text share. Only they include this.
#pragma once

#include "eval/format.h"
#include "eval/tree.h"

struct value_printer {
    struct subject subject;
    struct format format; // With its defaults filled in.
    struct text *text;
    unsigned elements_left;
    unsigned looks_left; // How many more presented elements may be read. Each costs far more than an array's.
    bool wants_strings;  // An array of any one-byte integers is a string, as /s asks.
};

// `depth` counts the structs and arrays around the value.
MUST_CHECK struct error *add_value(struct value_printer *printer, node_t node, unsigned depth);
// One unreadable part does not spoil the whole, so this cannot fail.
void add_part(struct value_printer *printer, node_t part, unsigned depth);

// These write what comes before each of a struct's fields, and after the last.
void begin_field(struct value_printer *printer, size_t index);
void end_fields(struct value_printer *printer, size_t count);

// Gives false, having added nothing, if the value is to be shown by its members. It is in format_presented.c.
bool add_presented(struct value_printer *printer, node_t node, unsigned depth);
