// Picks out of an expression's text the values that it reads. It goes by the text alone, so that it serves device code,
// host code and Python alike.
#pragma once

#include "base/memory.h"

typedef VEC(const char *) subexpression_list;

// For "a[i] * sqrtf(p->x)", it appends "a[i]", "sqrtf" and "p->x", which are the arena's. None comes twice.
void find_subexpressions(const char *text, struct arena *arena, subexpression_list *parts);
