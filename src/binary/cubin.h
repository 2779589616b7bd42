// What warpstep reads from machine code.
#pragma once

#include "binary/elf_file.h"

bool cubin_has_code(Elf *cubin);
unsigned cubin_toolkit(Elf *cubin);                            // 124 for CUDA 12.4, or zero if it does not say.
unsigned cubin_register_count(Elf *cubin, const char *kernel); // Zero if it does not say.
