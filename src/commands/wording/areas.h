// The words for where the differences of a comparison lie.
#pragma once

#include "debugger/compare/patterns.h"

// Appends words such as "3", "0, 5 and 8 to 15" or "31, 63, ... up to 255".
void describe_indices(const struct index_set *set, struct text *text);

// Appends a share such as "97%". It is rounded down, so that "100%" means all.
void describe_share(uint64_t part, uint64_t whole, struct text *text);

// Appends words such as "the last row (63)". Unless the area is exactly that, they have the figures.
void describe_area(const struct comparison *comparison, const struct difference_area *area, struct text *text);

// Gives what comes before an item in a list such as "a, b and c".
const char *list_separator(size_t index, size_t count);
