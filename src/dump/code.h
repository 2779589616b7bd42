// What a dump's cubins say of the addresses in it. They are read on first use, and what comes back lasts as long as
// the dump.
#pragma once

#include "dump/core_dump.h"
#include "symbols/machine_arguments.h"
#include "symbols/machine_code.h"

// An address that is in none of the cubins has one frame, whose function is "??".
const struct machine_place *dump_place_at(struct core_dump *dump, uint64_t address);

// The mangled name of the grid's kernel, or null if the dump lacks its code.
const char *dump_kernel_symbol(struct core_dump *dump, const struct dump_grid *grid);

// Appends the frames of a thread that is at `pc`, innermost first. Those of the real calls come from `thread`.
void dump_add_frames(struct core_dump *dump, uint64_t pc, const struct dump_thread *thread, machine_frame_list *frames);

// The parameters of the grid's kernel. The executable is for finding its source.
struct machine_arguments dump_arguments(struct core_dump *dump, const struct dump_grid *grid,
                                        const struct executable *executable);

// For core_dump_close.
void dump_forget_code(struct core_dump *dump);
