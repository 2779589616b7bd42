// A device thread's frames as the source sees them. The engine knows only real calls, and each of those holds a frame
// for every call that was inlined into it.
#pragma once

#include "engine/stop.h"
#include "engine/threads.h"
#include "eval/expression.h"

struct debugger;

struct stack_frame {
    struct scope scope;
    struct source_position position;
    struct call_frame call; // The real call that it is in.
};

typedef VEC(struct stack_frame) stack_frame_list;

// The frame of the most deeply inlined routine at the call's instruction.
struct stack_frame innermost_frame(const struct debugger *debugger, struct call_frame call);
// Replaces the list with the thread's frames, innermost first. If `shown` is set, the calls that are inlined into it
// are left out, as if the thread had yet to enter them.
void list_frames(const struct debugger *debugger, struct thread thread, const struct routine *shown,
                 stack_frame_list *frames);
// Appends the frames of one real call, as list_frames does.
void add_frames_of_call(const struct debugger *debugger, struct call_frame call, const struct routine *shown,
                        stack_frame_list *frames);
// The index of the innermost frame that is the user's own, or else of one that is not CUDA's, or else zero.
size_t find_users_frame(const struct debugger *debugger, const stack_frame_list *frames);
// For expressions in a frame. If the frame is null, only constants and the history of values can be used.
struct environment source_frame_environment(const struct debugger *debugger, struct thread thread,
                                            const struct stack_frame *frame);

// The file of the function's first line. Null if it has no lines, or if that file is not the user's.
const char *users_file_of(const struct ptx_function *function);
bool same_line(struct source_position a, struct source_position b);
// Whether the instruction's line is not that of a statement which is running, so that no step ends there.
bool is_misplaced(struct scope scope);
