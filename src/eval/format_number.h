// Numbers and characters as text, in gdb's formats. A `letter` is the one after print/, or zero for the type's own
// form.
#pragma once

#include "symbols/types.h"

__extension__ typedef unsigned __int128 wide_integer;

// A character as it stands between two of `quote`, escaped if it must be.
void format_character(struct text *text, unsigned char c, char quote);

// Any scalar, as scalar.h describes it. A pointer needs a letter.
void format_scalar(struct text *text, const struct type *type, uint64_t scalar, char letter);

void format_wide_integer(struct text *text, const struct type *type, wide_integer value, char letter);
