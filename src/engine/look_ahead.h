// Tells which memory a thread is about to use, by running a copy of its warp. Nothing of the real launch changes.
//
// The rest of the block does not run, so the look ends where the thread would need it.
#pragma once

#include "engine/threads.h"

enum {
    WIDEST_KEPT_VALUE = 32, // In bytes.
    MOST_KEPT_ACCESSES = 256,
};

struct future_access {
    uint64_t address, size;
    enum access_kind kind;
    const struct ptx_opcode *opcode;
    unsigned other_writers; // How many more lanes of the warp write there in the same instruction.
    bool is_mbarrier;
    bool is_bad; // It faults.

    // What the memory holds on either side of the instruction. Wide accesses and mbarriers have no values.
    bool has_values;
    uint8_t before[WIDEST_KEPT_VALUE], after[WIDEST_KEPT_VALUE];
};

enum look_end {
    LOOK_COMPLETE,
    LOOK_WAITS,         // The thread comes to a barrier, or polls.
    LOOK_CALLS_OUT,     // Its warp calls printf, malloc or the like.
    LOOK_FAULTS,        // It or another lane of its warp does.
    LOOK_RUNS_TOO_LONG, // Or it makes more than MOST_KEPT_ACCESSES.
};

enum look_verdict { LOOK_RECORD, LOOK_PASS, LOOK_STOP };

// It is asked before each of the thread's steps, with the copy's innermost call.
typedef enum look_verdict look_guide(void *context, struct call_frame call);

typedef VEC(struct future_access) future_access_list;

// Appends the accesses of the steps that the guide wants recorded. Those of stack that belongs to calls deeper than
// `frame` are left out.
enum look_end thread_look_ahead(struct thread thread, uint32_t frame, look_guide *guide, void *context,
                                future_access_list *accesses);
