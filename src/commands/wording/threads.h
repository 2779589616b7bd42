// The words for where a device thread is, and for what it is doing.
#pragma once

#include "commands/sink.h"
#include "debugger/focus.h"

// Writes "block (1,0,0), thread (5,0,0)".
// As a program instance in a marked Triton kernel, and otherwise as a block and a thread.
void print_focus_position(const struct sink *out, const struct focus *focus);
void print_coordinates(const struct sink *out, struct dim3 block, struct dim3 thread);
void print_warp(const struct sink *out, struct dim3 block, unsigned warp);

const char *thread_state_name(enum thread_state state);
const char *block_state_name(enum block_state state);

// What says most about a thread: that its block is not resident, that its warp is frozen, or else its own state.
const char *overall_state_name(enum block_state block_state, bool frozen, enum thread_state state);
const char *focus_state_name(const struct focus *focus);
