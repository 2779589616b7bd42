// What the user is told about where a held launch runs. A reason completes "because ...". A kernel's latest reason is
// not repeated, since a program may launch it thousands of times.
#pragma once

#include "base/memory.h"

struct real_gpu;

// Raises DEVICE_NOTICE. Several may come before the device's caller hears of any, and each then gets a line.
PRINTF_LIKE(2, 3) void notice_add(struct real_gpu *real, const char *format, ...);

PRINTF_LIKE(2, 3) void notice_runs_on_cpu(struct real_gpu *real, const char *reason_format, ...);
PRINTF_LIKE(2, 3) void notice_runs_on_gpu_alone(struct real_gpu *real, const char *reason_format, ...);
void notice_cannot_go_on(struct real_gpu *real, const char *reason);
void notice_progress(struct real_gpu *real);

// The engine is about to run blocks, for these reasons or with this caveat.
void notice_vague_condition(struct real_gpu *real);
void notice_slow_search(struct real_gpu *real);
void notice_approximate_arithmetic(struct real_gpu *real);

// The GPU and the engine disagree about a block. `what` completes "Block (x,y,z) of KERNEL ...".
void notice_mismatch(struct real_gpu *real, uint64_t block, const char *what);

// This completes "the kernel ...".
extern const char WAITS_FOR_OUTSIDE[];
void notice_waits_for_outside(struct real_gpu *real);
