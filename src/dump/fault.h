// The fault that a dump was written for, as far as the GPU has recorded it.
//
// A GPU finds a bad address some time after the instruction that used it. It records that instruction and the warp,
// but not the lane. The warp has meanwhile gone on, and may have exited, as may its whole launch.
#pragma once

#include "cuda/status.h"
#include "dump/code.h"

enum dump_fault_kind {
    DUMPED_NOTHING, // The dump was asked for while the program ran.
    DUMPED_BAD_ADDRESS,
    DUMPED_MISALIGNED,
    DUMPED_ASSERTION,
    DUMPED_TRAP,
    DUMPED_STACK_OVERFLOW,
    DUMPED_OTHER,
};

struct dump_fault {
    enum dump_fault_kind kind;
    const char *description; // Such as "illegal address".
    enum status status;      // What the program's calls fail with.

    const struct dump_gpu *gpu;
    const char *kernel_symbol; // Null if it is not known.
    bool has_pc;
    uint64_t pc;
    bool is_pc_exact; // Otherwise it is only where the thread had got to.

    // These are null if the warp had exited. Any grid that the dump has may then be another launch's.
    const struct dump_grid *grid;
    const struct dump_thread *thread;
    bool is_thread_exact; // Otherwise it is the first of those in its warp that may be at fault.
    size_t other_threads; // How many more threads are known to have the same fault, if this one is exact.
    size_t other_warps;   // How many more warps have it, if it is not.
};

// Of several, this is the one in the lowest block and thread.
struct dump_fault core_dump_fault(struct core_dump *dump);

// Appends the frames that led to the fault, innermost first. A call whose place is no longer known has no line.
void dump_add_fault_frames(struct core_dump *dump, const struct dump_fault *fault, machine_frame_list *frames);

// Appends a thread's frames. In a warp that has faulted, they are the fault's, and not those of where it went on to.
void dump_add_thread_frames(struct core_dump *dump, const struct dump_thread *thread, machine_frame_list *frames);
