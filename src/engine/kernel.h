// What a launch needs to know about a kernel: where its parameters are, and which shared variables it can reach.
//
// Shared addresses are spread out in *granules* of 64 KiB. Each variable has granules to itself, with a margin on both
// sides, so that an overrun lands in no other variable. The bytes behind them are packed, and a table leads from an
// address's granule to its variable's *slot* in a block's shared memory. From the bottom up, the addresses are: none,
// the system's reserved bytes, dynamic shared memory, the variables that several kernels may use, and in the top
// quarter the kernel's own. The bits above all these name another block of the cluster, as its rank plus one.
//
// The descriptor of a matrix keeps only the low 18 bits of an address. So in code that may use descriptors, the low
// bits alone tell a kernel's variables apart: dynamic shared memory counts up from the bottom of their range, and the
// variables that are large enough for a matrix count down from the top.
//
// On Blackwell, bit 24 of a shared address is the lowest bit of its block's rank, and programs clear it to name the
// even block of a pair. So in an image whose blocks work in pairs, every variable has that bit set in every block, and
// the same address without it stands for the even block's variable (ops/pair_bit.h).
#pragma once

#include "engine/image.h"

enum {
    SHARED_GRANULE_BITS = 16,
    SHARED_RANK_SHIFT = 27,
    SHARED_GRANULES = 1 << (SHARED_RANK_SHIFT - SHARED_GRANULE_BITS),
    SHARED_PAIR_BIT = 1 << 24,
    SHARED_MARGIN = 0x2000,
    RESERVED_SHARED_START = (1 << SHARED_GRANULE_BITS) + SHARED_MARGIN,
    RESERVED_SHARED_BYTES = 1024,
    DYNAMIC_SHARED_START = (4 << SHARED_GRANULE_BITS) + SHARED_MARGIN,
    FIRST_STATIC_GRANULE = 9,

    DESCRIPTOR_RANGE = 1 << 18,
    SMALLEST_MATRIX_BYTES = 128,
};

struct shared_slot {
    uint32_t start, size; // In shared addresses.
    uint32_t offset;      // In a block's bytes.
    const struct ptx_variable *variable;
};

// Every kernel's first three slots. The first is empty, and all unused granules lead to it.
enum { NO_SHARED_SLOT, RESERVED_SHARED_SLOT, DYNAMIC_SHARED_SLOT };

struct kernel {
    struct kernel_info info;
    struct function *function;
    VEC(struct shared_slot) shared;
    uint16_t slot_of_granule[SHARED_GRANULES];
    uint32_t shared_extent; // The bytes that a block needs, without dynamic shared memory.
};

// Describes the kernel on first use, which parses every function that it can reach. It takes lowering_lock.
MUST_CHECK struct error *function_kernel(struct function *function, struct kernel **result);

// The address that a shared variable has in every kernel of the image. It is 0 if the addresses have run out.
uint32_t shared_variable_address(struct image *image, const struct ptx_variable *variable);

// Where a parameter is among its kernel's.
uint32_t kernel_parameter_offset(const struct ptx_variable *parameter);
