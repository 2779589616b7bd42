// The state of a scout while its text is being written. Only src/scout includes this.
//
// All that the scout adds to a function is named ws_. Every function declares these registers:
//
//     %ws_a          the address of the access at hand      %ws_w   a 32-bit temporary
//     %ws_s          its size                               %ws_p   a predicate
//     %ws_b, %ws_c   64-bit temporaries                     %ws_n   how often the thread has branched backwards
//
// Every function also has the label $ws_bad, which reports a hit and ends the thread. In a pipelined kernel, the
// predicate %ws_f says that the thread has skipped an instruction of the function, and has yet to report that.
#pragma once

#include "scout/breakpoint_test.h"
#include "scout/scout.h"

struct scout_writer {
    const struct scout_request *request;
    struct scout *scout;
    unsigned label_count;

    // These belong to the function that is being written.
    const struct ptx_function *function;
    struct arena arena;
    const struct pointer_origin *origins; // By register.
    unsigned hit_label;                   // Of the breakpoint whose test is being written.
    unsigned statement_end_label;         // It follows the statement that is being written.
};

// The variable that a declaration stands for, which may be in another module. Null if only the driver has it.
const struct ptx_variable *definition_of(const struct scout_writer *writer, const struct ptx_variable *variable);

// The program's constants are global memory to the scout.
bool is_in_global_memory(const struct ptx_variable *variable);

// Where a slot's entry lies in the control variable. The slot is added if it is new.
size_t slot_offset_in_control(struct scout_writer *writer, struct scout_slot slot);

// Sets the register `into` to the address of a global variable plus an offset. The scout declares none of the program's
// global variables, because it must use those of the program's own module.
void write_global_address(struct scout_writer *writer, const char *into, const struct ptx_variable *variable,
                          int64_t offset);
