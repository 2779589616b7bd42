// What warpstep reads from machine code.
#pragma once

#include "binary/elf_file.h"

bool cubin_has_code(Elf *cubin);
unsigned cubin_register_count(Elf *cubin, const char *kernel); // Zero if it does not say.
