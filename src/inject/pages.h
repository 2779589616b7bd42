// The pages of the program's own address space.
#pragma once

#include <stdint.h>

enum { PAGE_BYTES = 4096 };

static inline uint64_t page_of(uint64_t address)
{
    return address / PAGE_BYTES * PAGE_BYTES;
}
