// Where device memory lies, and how the program and warpstep describe an allocation to each other.
//
// All of the virtual GPU's memory is one sparse file, the pool, which both sides map. Its second half holds managed and
// pinned memory, which the program sees at HOST_VISIBLE_BASE. Other device addresses are mapped nowhere in the program,
// so the host faults if it uses one.
#pragma once

#include <assert.h>
#include <stdint.h>

#define POOL_HALF (UINT64_C(256) << 30)
#define LOWEST_DEVICE_ADDRESS UINT64_C(0x110000000000)
#define DEVICE_BASE UINT64_C(0x200000000000)
#define HOST_VISIBLE_BASE UINT64_C(0x400000000000)

// The pool offset of memory that is the program's own.
#define NOT_IN_POOL UINT64_MAX

enum memory_kind {
    MEMORY_KIND_DEVICE,
    MEMORY_KIND_MANAGED,
    MEMORY_KIND_PINNED,
    MEMORY_KIND_REGISTERED, // The program's own memory, which it has registered with CUDA.
    MEMORY_KIND_ARRAY,      // The texels of a CUDA array.
    MEMORY_KIND_VARIABLE,   // A variable of a module.
    MEMORY_KIND_NONE = 31,  // No allocation holds the address.
};

// The lower 16 bits of an allocation's flags are those that the program gave to CUDA.
enum {
    MEMORY_OF_GRAPH = 1 << 16,       // It keeps its address and bytes when freed, for the graph's next launch.
    MEMORY_IMPORTED = 1 << 17,       // It is a view of the pool at `offset`, placed at `address` if that is not zero.
    MEMORY_ADDRESSES_ONLY = 1 << 18, // It reserves a range of addresses, with no memory behind them.
    MEMORY_EXPOSED = 1 << 19,        // The shim knows where its bytes are, and may write them unseen.
};

struct memory_info {
    uint64_t address, size;
    uint64_t offset; // Where its bytes are in the pool, or NOT_IN_POOL.
    union {
        uint32_t kind;          // An enum memory_kind.
        uint32_t allowed_kinds; // For REQUEST_FREE: a bit for each kind that the call may free.
    };
    uint32_t flags;
    uint32_t device;
};
static_assert(sizeof(struct memory_info) == 40, "raise PROTOCOL_VERSION");

// What the program must change to let another GPU use an allocation.
enum access_setting { ACCESS_BY_PEERS, ACCESS_BY_POOL, ACCESS_BY_MAPPING };

// The GPUs whose kernels are shut out of an allocation, with a bit for each. All zeros shuts out none.
struct access_limits {
    uint16_t cannot_read, cannot_write;
    uint16_t setting; // An enum access_setting.
};
static_assert(sizeof(struct access_limits) == 6, "raise PROTOCOL_VERSION");

// Bytes of managed or pinned memory that the host must leave alone until it has waited for the work that uses them.
struct guard {
    uint64_t start, size;
    uint64_t is_written; // The work writes them, so the host must not even read them.
};
static_assert(sizeof(struct guard) == 24, "raise PROTOCOL_VERSION");
