// Reads facts from a cubin, which is the ELF file that holds a GPU's machine code.
#pragma once

#include "binary/elf_file.h"

// Whether it defines any function or global variable.
bool cubin_has_code(Elf *cubin);

// Returns the toolkit that built it, such as 124 for CUDA 12.4, or zero if it does not say.
unsigned cubin_toolkit(Elf *cubin);

// Returns how many registers each thread of a kernel takes, or zero if it does not say.
unsigned cubin_register_count(Elf *cubin, const char *kernel);

// The section that describes a kernel is named by this prefix and the kernel's name.
#define KERNEL_INFO_PREFIX ".nv.info."

// Given that section, returns the index of the parameter that begins at an address in constant memory, or SIZE_MAX.
size_t cubin_parameter_at(struct bytes kernel_info, uint64_t address);

struct cubin_parameter {
    uint32_t offset, size; // The offset is from the kernel's first parameter.
};

typedef VEC(struct cubin_parameter) cubin_parameter_list;

// Given that section, fills an empty list with the kernel's parameters, in order. It stays empty if one is missing.
void cubin_list_parameters(struct bytes kernel_info, cubin_parameter_list *parameters);
