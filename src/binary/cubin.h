// What warpstep reads from machine code.
#pragma once

#include "binary/elf_file.h"

bool cubin_has_code(Elf *cubin);
unsigned cubin_toolkit(Elf *cubin);                            // 124 for CUDA 12.4, or zero if it does not say.
unsigned cubin_register_count(Elf *cubin, const char *kernel); // Zero if it does not say.

#define KERNEL_INFO_PREFIX ".nv.info." // With a kernel's name, the section that describes it.
// Which of a kernel's parameters begins at an address in constant memory, or SIZE_MAX.
size_t cubin_parameter_at(struct bytes kernel_info, uint64_t address);
