// What warpstep reads from machine code.
#pragma once

#include "binary/elf_file.h"

unsigned cubin_register_count(Elf *cubin, const char *kernel); // Zero if it does not say.
