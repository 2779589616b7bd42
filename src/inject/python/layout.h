// Reads the calling thread's Python frames from the interpreter's own structs.
//
// CPython's functions for this need the GIL, which a caller of CUDA has often released, and which it cannot take while
// it holds an allocator's lock. A thread's own frames stand still while it is in C, so they are read without it, as
// faulthandler does.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

// A frame that is running. Two that are equal are at the same place, provided that no code has been freed meanwhile.
struct running_frame {
    void *code;
    uintptr_t instruction;
};

struct frame_walk {
    const char *next;
};

// Chooses the layout by the interpreter's version, and tests it on the running frame. The caller holds the GIL.
void layout_learn(void);
bool layout_is_known(void);

// The rest need a known layout. The walk goes from the innermost frame outwards.
struct frame_walk frame_walk_begin(void);
bool frame_walk_next(struct frame_walk *walk, struct running_frame *frame);

// Gives false for a frame that has no line, such as one that the interpreter has made for its own use.
bool running_frame_position(struct running_frame frame, uint32_t *line, uint32_t *column);
void running_frame_file(struct running_frame frame, struct text *file);
void running_frame_function(struct running_frame frame, struct text *function);
