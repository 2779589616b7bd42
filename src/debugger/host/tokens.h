// The pieces of a host expression's text, as far as they can be told without knowing what its names mean.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool is_name_start(char c);
// The length of the name or number that starts here, or zero. A name includes its template arguments, if a bracket or
// a "::" follows them.
size_t word_length(const char *word);
// The length of the quoted literal or the operator that starts here.
size_t other_token_length(const char *at);
// Whether it is $, $$ or $N, as against a register or one of gdb's own variables.
bool is_history_reference(const char *word);
// Whether "++" or "--" starts here.
bool is_increment(const char *at);
// Whether the text has only the characters of names, and those of `punctuation`. The program's own names and types are
// given back to gdb only if they pass, so that none can be taken for a call or an assignment.
bool is_plain_text(const char *text, const char *punctuation);
// The length of the "=", "+=" or the like that starts here, or zero.
size_t assignment_length(const char *at);
// Whether the expression seems to cast to a number, or has a ?:. gdb would then take an object's bytes for a number,
// where it refuses any other operator.
bool expression_converts_silently(const char *text);
// Whether the expression has an assignment or an increment.
bool expression_assigns(const char *text);
