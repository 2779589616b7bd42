// The scout: a copy of a kernel, for the real GPU, that finds the first block in a range that would stop.
//
// It is the kernel's own PTX without its debug mode, with a test at each breakpoint and before each access. A thread
// whose test says that it may stop has a *hit*, and reports its block. That block then runs on the engine, which has
// the last word, so a needless hit costs only time. body.c shows the rewriting by example.
//
// Every global address is looked up in a table of the program's allocations, which may also move it. In a *dry run* the
// allocations that the kernel writes are moved to copies and its output is withheld, so the program sees nothing.
#pragma once

#include "base/text.h"
#include "scout/control.h"
#include "scout/survey.h"
#include "symbols/module.h"

// An allocation that accesses are tested against before the table is searched. It is a variable's, or else the one that
// a parameter of the kernel points into. The device fills in a struct scout_entry for each slot before each run.
struct scout_slot {
    const struct ptx_variable *variable;
    uint32_t parameter_offset; // Only if `variable` is null.
};

struct scout {
    struct text text; // A whole PTX module.
    VEC(struct scout_slot) slots;
    bool has_vague_test; // Some condition could not be compiled, so reaching its line counts as a hit.
};

struct scout_writer;

struct scout_request {
    const struct kernel *kernel;
    const struct kernel_survey *survey; // It must give no reason against scouting.
    uint32_t threads, dynamic_shared;   // For each block.
    bool has_clusters;                  // If so, each "block" here is a whole cluster.
    bool has_watches, ignores_breakpoints;

    void *context;      // For symbols_of.
    void *test_context; // For write_test.
    struct symbols *(*symbols_of)(void *context, const struct ptx_module *module);

    // Writes the conditions of a trap's `site`, by means of breakpoint_test.h. Gives false if it cannot.
    bool (*write_test)(void *context, void *site, struct scout_writer *writer);
};

// The same request gives the same text. Release the scout even after an error.
MUST_CHECK struct error *scout_create(const struct scout_request *request, struct scout *scout);
void scout_release(struct scout *scout);
