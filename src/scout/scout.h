// The scout: a copy of a kernel, for the real GPU, that finds the first block in a range that would stop.
//
// It is the kernel's own PTX without its debug mode, with a test at each breakpoint and before each access. Every
// global address is looked up in a table of the program's allocations, which may also move it. In a *dry run* the
// allocations that the kernel writes are moved to copies and its output is withheld, so the program sees nothing.
#pragma once

#include "base/text.h"
#include "scout/survey.h"
#include "symbols/symbols.h"

#define SCOUT_CONTROL_NAME "warpstep_control"
#define SCOUT_NO_BLOCK UINT64_MAX

enum { SCOUT_WATCHES = 4, SCOUT_WANTS = 8, SCOUT_MOST_SLOTS = 1024 };

// An allocation. In a slot, the sizes are those of its part that needs no further thought, or zero.
struct scout_entry {
    uint64_t start, readable, writable, shift;
};

// The scout's one variable, in constant memory. An entry follows it for each slot.
struct scout_control {
    uint64_t report, table, table_count; // The table is in order of address.
    uint64_t first_block, end_block, is_real;
    uint64_t is_rerun, hits_from; // A rerun is a dry run that goes on past its hits, and notes those from a block on.
    struct scout_watch {
        uint64_t start, end;
    } writes[SCOUT_WATCHES], reads[SCOUT_WATCHES];
};

struct scout_report {
    uint64_t first_hit;              // A block.
    uint64_t abandon_from;           // In a dry run, blocks from this on give up soon, and count as hit.
    uint64_t rerun_first, rerun_end; // The blocks that a rerun's hits lie in.
    uint64_t wanted[SCOUT_WANTS];    // Addresses whose allocations were written but have no copy.
};

// An allocation that accesses are tested against before the table: a variable's, or what a parameter points into.
struct scout_slot {
    const struct ptx_variable *variable;
    uint32_t parameter_offset;
};

struct scout {
    struct text text;
    VEC(struct scout_slot) slots;
    bool has_vague_test; // Some condition could not be compiled, so reaching its line counts as a hit.
};

struct scout_writer;

struct scout_request {
    const struct kernel *kernel;
    const struct kernel_survey *survey;
    uint32_t threads, dynamic_shared;
    bool has_watches, ignores_breakpoints;
    void *context, *test_context;
    struct symbols *(*symbols_of)(void *context, const struct ptx_module *module);
    // Writes the conditions of a trap's `site`. False if it cannot.
    bool (*write_test)(void *context, void *site, struct scout_writer *writer);
};

MUST_CHECK struct error *scout_create(const struct scout_request *request, struct scout *scout);
void scout_release(struct scout *scout);

// For `write_test`, whose code may use the 64-bit registers %ws_e0 and up, %ws_w (32 bits), %ws_h (16) and %ws_q (a
// predicate). It branches to the hit label if the thread may stop.
enum { SCOUT_TEST_REGISTERS = 32 };
PRINTF_LIKE(2, 3) void scout_write(struct scout_writer *writer, const char *format, ...);
unsigned scout_new_label(struct scout_writer *writer); // Label N is spelt $ws_N.
unsigned scout_hit_label(const struct scout_writer *writer);
// Each of these leaves its result in %ws_eN, or gives false.
bool scout_write_register(struct scout_writer *writer, unsigned n, uint32_t reg);
bool scout_write_address(struct scout_writer *writer, unsigned n, const struct ptx_variable *variable);
bool scout_write_parameter(struct scout_writer *writer, unsigned n, const struct ptx_variable *parameter,
                           uint64_t offset, uint64_t size);
// From the generic address in %ws_eN. One that cannot be read is a hit.
bool scout_write_load(struct scout_writer *writer, unsigned n, uint64_t size);
