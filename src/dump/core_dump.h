// A GPU core dump, as NVIDIA's driver writes one when a kernel faults. docs/core-dumps.md says what one can tell.
//
// The file is mapped and not copied, since it may hold all of a GPU's memory. Everything here lasts as long as the
// dump. Bytes that the dump does not hold are empty.
#pragma once

#include "base/cursor.h"
#include "base/dim3.h"
#include "base/error.h"
#include "base/map.h"

enum { DUMP_WARP_SIZE = 32 };

struct dump_range {
    uint64_t start;
    struct bytes bytes;
};

struct dump_gpu {
    const char *name;
    unsigned number;
    unsigned architecture; // Such as 90.
};

// A launch that was running.
struct dump_grid {
    const struct dump_gpu *gpu;
    uint64_t id;
    uint64_t entry; // The address of its kernel.
    struct dim3 grid_size, block_size;
    struct bytes parameters;
    uint64_t shared_window, local_window; // The generic addresses at which these spaces begin, or zero.
};

struct dump_block {
    const struct dump_grid *grid;
    struct dim3 index;
    struct bytes shared_memory;
};

// What has gone wrong in a warp or on a multiprocessor. The code is the driver's, and zero stands for nothing.
struct dump_exception {
    uint32_t code;
    bool has_pc;
    uint64_t pc; // Of the instruction that caused it. The warp may have gone on since.
};

// Only a warp that has a thread left is in a dump, and only with the threads that have not exited.
struct dump_warp {
    const struct dump_block *block;
    struct dump_exception exception;
    bool has_trapped;
    struct bytes uniform_registers, uniform_predicates; // Each takes four bytes.
    const struct dump_thread *threads;
    size_t thread_count;
};

struct dump_thread {
    const struct dump_warp *warp;
    struct dim3 index;
    uint64_t pc;
    uint32_t exception;
    bool is_active; // It was running, and not waiting for the other side of a branch.
    struct bytes registers, predicates;
    struct dump_range local_memory;
    const uint64_t *return_addresses; // Innermost first.
    size_t call_depth;
};

// It outlasts the warp that caused it, which may have exited by the time that the GPU stopped.
struct dump_late_exception {
    const struct dump_gpu *gpu;
    struct dump_exception exception;
};

struct core_dump {
    struct bytes file;
    bool is_mapped;
    struct arena arena;

    unsigned driver_version; // Such as 580, or zero.
    VEC(const struct dump_gpu *) gpus;
    VEC(const struct dump_grid *) grids;
    VEC(const struct dump_warp *) warps;
    VEC(struct dump_late_exception) exceptions; // One for each multiprocessor that has any.
    VEC(struct dump_range) global_memory;
    VEC(struct bytes) cubins; // With the addresses that they were loaded at.

    // What dump/code.h has looked up.
    struct number_map machine_code; // By the index of its cubin.
    struct number_map places;       // By address.
};

// The file may be compressed with gzip, as the driver can write it. It may be removed once this has returned.
MUST_CHECK struct error *core_dump_open(const char *path, struct core_dump **result);
// The bytes must outlive the dump.
MUST_CHECK struct error *core_dump_open_bytes(struct bytes file, struct core_dump **result);
void core_dump_close(struct core_dump *dump); // It may be null.

// Whether these are the first bytes of a GPU core dump that is not compressed.
bool is_core_dump(struct bytes file);

// Null if that thread of the grid is not in the dump.
const struct dump_thread *core_dump_find_thread(const struct core_dump *dump, const struct dump_grid *grid,
                                                struct dim3 block, struct dim3 thread);

// The warp's number in its block.
unsigned dump_warp_number(const struct dump_warp *warp);

// Reads at a generic address, and gives how many bytes the dump has from there. Without a thread, there is no shared
// or local memory.
size_t core_dump_read(const struct core_dump *dump, const struct dump_thread *thread, uint64_t address, void *bytes,
                      size_t size);
