// Lists the source lines that a function has code for, without parsing its body.
#pragma once

#include "symbols/module.h"

typedef VEC(struct ptx_line) code_line_list;

// Replaces the list. A line that only makes an inlined call counts, and a line may come several times.
void list_code_lines(struct symbols *symbols, const struct ptx_function *function, code_line_list *lines);
