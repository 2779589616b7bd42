// The arguments "EXPRESSION [[ROWS] COLUMNS]" of the commands that take an array.
#pragma once

#include "base/error.h"

struct debugger;

// Cuts the last word off the text and gives it, or gives null if there is only one. Brackets keep a word together.
const char *take_last_word(char *text);

// Cuts the shape off the end of the text, unless the whole text is one expression, as `a + 1` is. What is not given
// stays as it is.
MUST_CHECK struct error *take_shape(struct debugger *debugger, char *text, uint64_t *rows, uint64_t *columns);
