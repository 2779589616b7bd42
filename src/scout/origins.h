// Which object each of a function's pointers was made from.
//
// A wrong answer costs only time. For global memory it is just a hint of which slot to try, and otherwise it sends a
// block to the engine, which has the last word.
#pragma once

#include "scout/writer.h"

// A later kind says more. In a sum, the operand of the later kind is taken to be the pointer.
enum origin_kind {
    ORIGIN_NONE,      // It is not known to come from any pointer.
    ORIGIN_MIXED,     // It comes from several objects, or from memory.
    ORIGIN_PARAMETER, // It comes from a pointer among the kernel's parameters.
    ORIGIN_VARIABLE,  // It comes from the address of a PTX variable.
};

// What a register's value was derived from, whatever path led to it.
struct pointer_origin {
    enum origin_kind kind;
    const struct ptx_variable *variable;
    uint64_t offset; // Where the pointer lies among the parameters, or where its object starts in the variable.
    uint64_t size;   // The size of the object in the variable. A stack frame holds several objects.
    bool is_frame;   // It is the very start of the function's stack frame.
};

// For the function that is being written. Gives an array by register, in the writer's arena.
const struct pointer_origin *find_pointer_origins(struct scout_writer *writer);
