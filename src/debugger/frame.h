// One frame of the stopped program, whether it is device code or host code.
//
// A front end works with a frame through the functions here and in value.h. Each kind of frame does that work in its
// own way, through the table in frame_operations.h, so a front end looks at `side` only to word something.
//
// A frame is a small handle that may be copied. It is valid until the program moves or the focus changes.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "debugger/host/gdb_frame.h"

struct debugger;

enum frame_side {
    FRAME_ABSENT, // No thread is stopped, or the one in focus has finished. Only constants and $1, $2... can be used.
    FRAME_DEVICE,
    FRAME_HOST,
    FRAME_PYTHON, // Of the interpreter on the host. A kernel that is written in Python has device frames.
};

struct frame {
    const struct frame_operations *operations;
    struct debugger *debugger;
    enum frame_side side;

    const char *function;            // Shortened, if it is long. Null only in an absent frame.
    const char *symbol;              // A device function's mangled name, or null.
    const char *library;             // The file that a host function is in, if that is known.
    struct source_position position; // Its file is null where there is no line information.
    uint64_t code_address;           // Of a device frame's PTX instruction, or else zero.
    unsigned host_thread;            // gdb's number. Zero on the device, and for a frame that gdb cannot look into.
    bool is_users;                   // It has source, and that source is not a library's (see authors.h).

    // Only the frame's operations use this.
    union {
        size_t index; // Among the frames of the device thread in focus, innermost first.
        struct host_frame host;
    } handle;
};

// The frame that commands work in. It is an absent frame if there is none.
struct frame frame_selected(struct debugger *debugger);
void frame_select(const struct frame *frame);
bool frame_equal(const struct frame *a, const struct frame *b);
// For an absent frame, gives the error that says why there is none.
MUST_CHECK struct error *frame_require(const struct frame *frame);

// Expressions as a prompt uses them. value.h gives expressions as data.

struct print_options {
    char letter;     // As after print/, or zero.
    bool hides_void; // A result of type void is neither formatted nor remembered.
};

// Evaluates an expression, which may be an assignment, and adds the result to the history of values. An empty
// expression repeats the last result. `number` gets the result's place in the history, or zero if nothing is to be
// shown.
MUST_CHECK struct error *frame_print(const struct frame *frame, const char *expression, struct print_options options,
                                     struct text *result, size_t *number);
// Formats an expression and remembers nothing. It fails only if the expression has no meaning in this frame. A value
// that cannot be had is written as "<error: ...>".
MUST_CHECK struct error *frame_display(const struct frame *frame, const char *expression, char letter,
                                       struct text *result);
// Carries out an assignment, such as "x = 1" or "a[i] += 2".
MUST_CHECK struct error *frame_assign(const struct frame *frame, const char *assignment);
// Writes the answer to `ptype` (with the members) or `whatis`, as whole lines such as "type = int\n".
MUST_CHECK struct error *frame_describe_type(const struct frame *frame, const char *expression, bool with_members,
                                             struct text *result);
// Whether frame_evaluate may change the program, as gdb's expressions do when they assign or call.
bool frame_evaluation_has_effects(const struct frame *frame);

// What a frame's one-line summary shows.

// A struct or an array is shown as "...".
struct argument_summary {
    const char *name;
    const char *text;
};

typedef VEC(struct argument_summary) argument_summary_list;

// Appends the frame's arguments. Gives false if not even their number can be known.
bool frame_summarize_arguments(const struct frame *frame, struct arena *arena, argument_summary_list *arguments);
// Writes the PTX instruction that the frame is at, and gives its line in the PTX text. False if it is not device code.
bool frame_ptx_instruction(const struct frame *frame, struct text *text, unsigned *line);

// Commands for the debugger behind a frame. What warpstep has no answer to can be passed on to gdb in host code.

bool frame_has_interpreter(const struct frame *frame);
// The frame must have an interpreter. If the command has set the program going, the caller must continue it.
MUST_CHECK struct error *frame_interpret(const struct frame *frame, const char *command, struct text *output,
                                         bool *is_running);
