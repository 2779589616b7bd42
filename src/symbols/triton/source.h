// What only a Triton kernel's source file tells.
#pragma once

#include "symbols/module.h"

// Whether the lines from `first` up to `end` have nothing but spaces and comments. False if the file cannot be read.
bool python_lines_are_blank(struct symbols *symbols, const char *path, unsigned first, unsigned end);
