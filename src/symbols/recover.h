// Symbols from a cubin, for a program that carries machine code and no PTX module.
#pragma once

#include "symbols/module.h"

struct Elf;

// Rebuilds a module from the PTX text inside a cubin that was built with -G or -lineinfo. A linked cubin has a part for
// each of its inputs, numbered from zero. Gives null, and no error, if the cubin has no such part.
MUST_CHECK struct error *symbols_recover(struct Elf *cubin, size_t part, struct symbols **result);
