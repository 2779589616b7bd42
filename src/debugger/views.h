// Ways of looking at much at once: code, memory, threads, and arrays.
#pragma once

#include "debugger/debugger.h"

// code.c

// A PTX instruction's address is unique among all loaded code, and in no process's memory.
uint64_t debugger_code_address(const struct debugger *debugger, struct scope scope);

struct listed_instruction {
    uint64_t address;
    const char *text;
    struct scope scope;
    struct source_position position;
};

// The instructions of the function that holds an address.
MUST_CHECK struct error *debugger_disassemble(struct debugger *debugger, uint64_t address, struct arena *arena,
                                              struct listed_instruction **instructions, size_t *count);
// The address of the first instruction that a place stands for.
MUST_CHECK struct error *debugger_place_address(struct debugger *debugger, const char *place, uint64_t *address);
void instruction_text(struct scope scope, struct text *text);

// data.c

// Memory as the thread in focus sees it or, with none, the device's. Gives how many bytes it could read.
size_t debugger_read_memory(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
MUST_CHECK struct error *debugger_write_memory(struct debugger *debugger, uint64_t address, const void *bytes,
                                               size_t size);
// What a pointer in the selected frame points to, or where an array or any other object is.
MUST_CHECK struct error *debugger_point(struct debugger *debugger, const char *expression, struct arena *arena,
                                        uint64_t *address, const struct type **type);
MUST_CHECK struct error *debugger_count(struct debugger *debugger, const char *expression, uint64_t *count);

struct array_view {
    uint64_t address, rows, columns;
    const struct type *element;
    double *values;
    bool *unwritten;        // Null where it is not known.
    double lowest, highest; // Of the finite values that have been written.
    uint64_t nans, infinities, unwritten_count;
};

// With no rows or columns given, an array's own shape is used.
MUST_CHECK struct error *debugger_view(struct debugger *debugger, const char *expression, uint64_t rows,
                                       uint64_t columns, struct arena *arena, struct array_view *view);

// threads.c

struct lane_row {
    struct dim3 thread;
    unsigned number; // In the block.
    enum thread_state state;
    bool is_with_focus; // It is at the same instruction.
    struct source_position position;
    const char **values; // Null for a thread that is not in the selected frame's function.
};

// Evaluates expressions in the selected frame of each thread of the warp in focus, or of its block.
MUST_CHECK struct error *debugger_lanes(struct debugger *debugger, const char *const *expressions, size_t count,
                                        bool whole_block, struct arena *arena, struct lane_row **rows,
                                        size_t *row_count);

// Threads that are at one instruction in one state, or in consecutive blocks that are not resident.
struct thread_group {
    enum block_state block_state;
    enum thread_state state;
    bool frozen, has_focus;
    struct stack_frame frame; // The user's own, of those that are resident and have not exited.
    struct dim3 first_block, first_thread, last_block, last_thread;
    uint64_t count;
    uint32_t lanes; // When they are of one warp.
};

typedef VEC(struct thread_group) thread_group_list;

MUST_CHECK struct error *debugger_group_threads(struct debugger *debugger, thread_group_list *groups);
// Only those of one warp of the block in focus.
MUST_CHECK struct error *debugger_group_lanes(struct debugger *debugger, unsigned warp, thread_group_list *groups);
// Neighbours in one state are joined.
MUST_CHECK struct error *debugger_list_blocks(struct debugger *debugger, block_range_list *ranges);

struct launch_summary {
    const struct launch_config *config;
    uint64_t number;  // Among the launches of its process, from one.
    const char *site; // May be null.
    unsigned device;
};

MUST_CHECK struct error *debugger_describe_launch(struct debugger *debugger, struct launch_summary *summary);

struct gpu_summary {
    unsigned count, architecture, multiprocessors;
    uint64_t memory;
};

MUST_CHECK struct error *debugger_describe_gpus(struct debugger *debugger, struct gpu_summary *summary);
