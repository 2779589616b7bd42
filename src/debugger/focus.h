// The thread in focus: the one device thread that commands look at and step.
//
// Any thread of the grid can be put in focus. If its block is not resident, the block is shown in a *preview*, a copy
// that the engine runs aside: to its first line if it has not started, or to where the thread ends if it has finished.
// The launch itself does not move until the user steps that thread.
#pragma once

#include "debugger/motion/bookmark.h"
#include "debugger/source_frames.h"
#include "engine/blocks.h"

struct focus {
    struct dim3 block, thread;
    struct dim3 grid_size, block_size;
    const struct ptx_function *kernel;
    enum thread_state state;
    enum block_state block_state;
    bool frozen;
    bool is_program; // The block is a program instance of a marked Triton kernel, and is spoken of as a whole.
};

MUST_CHECK struct error *debugger_focus(const struct debugger *debugger, struct focus *focus);
// Also selects the thread's innermost frame that is the user's own.
MUST_CHECK struct error *debugger_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread);
// Says where any thread of the block in focus is. The frame is not set for a thread that has exited.
enum thread_state debugger_peek(struct debugger *debugger, struct dim3 thread, struct stack_frame *frame);
// For expressions in the selected device frame.
struct environment debugger_selected_environment(const struct debugger *debugger);

// The rest is for debugger/ itself.

struct focus_state {
    bool exists;
    struct dump_view *dump; // If it is set, the thread is one of a core dump, and only `selected` applies.
    struct dim3 block, thread;
    enum block_state preview;    // The real state of a block that is being previewed, or else BLOCK_RESIDENT.
    struct bookmark preview_end; // When the thread of a finished block ended.
    bool shows_only_arguments;   // See preview_arguments_at_launch_end.
    const struct routine *shown; // If set, the calls that are inlined into it have not been entered yet.
    stack_frame_list frames;     // Innermost first.
    size_t selected;             // The selected device frame. It is kept while a host frame is selected.
};

// Whether a kernel is stopped, with a thread of it in focus.
bool has_kernel(const struct debugger *debugger);
MUST_CHECK struct error *need_kernel(const struct debugger *debugger);
// Also fails if the thread in focus has finished.
MUST_CHECK struct error *need_device_frames(const struct debugger *debugger);

// Its warp is null if there is no focus, or if its block is neither resident nor previewed.
struct thread focused_thread(const struct debugger *debugger);
// This leaves the frames as they were. focus_refresh_frames must follow before the user sees them.
void focus_on(struct debugger *debugger, struct thread thread);
void focus_end_preview(struct debugger *debugger);
// Lists the frames again, and selects the innermost.
void focus_refresh_frames(struct debugger *debugger);
void focus_select_frame(struct debugger *debugger, size_t index);
// It counts a core dump's frames too.
size_t focus_frame_count(const struct debugger *debugger);
// The device frame with that index, or null if there is none.
const struct stack_frame *focus_frame(const struct debugger *debugger, size_t index);
// For expressions in that frame. With no such frame, only constants and the history of values can be used.
struct environment focus_environment(const struct debugger *debugger, size_t index);
