// The run's launches and copies as a list of rows, in the order that they took effect, with repeats folded.
//
// A row stands for entries of the timeline that have one kind, kernel and host line. A *loop* is a row too, and its
// body is the deeper rows that follow it. Those have the launch numbers of the loop's first round:
//
//   3-9002   loop, 1000 rounds of 9 launches each
//   3-10       smooth, 8 times
//   11         residual
//              copy to the host
#pragma once

#include "base/error.h"
#include "device/timeline/entries.h"
#include "symbols/scope.h"

struct debugger;

// What varies among the entries of a row is given by its extremes.
struct count_range {
    uint64_t least, most;
};

// The extremes are chosen by volume.
struct dim3_range {
    struct dim3 least, most;
    bool varies;
};

// The allocation on one side of a copy or a fill. It is all zeros for the host's own memory.
struct copied_allocation {
    bool exists;
    bool varies; // Other entries of the row have one of another name or line.
    enum region_kind kind;
    const char *name;            // Of a variable, or what the program calls the memory. It may be null.
    struct source_position site; // Where it was allocated. The file is null if that is not known.
};

enum launch_row_kind {
    LAUNCH_ROW_ENTRIES,
    LAUNCH_ROW_LOOP,
    LAUNCH_ROW_GAP, // Stands for rows that were left out, to keep the list short.
};

struct launch_row {
    enum launch_row_kind kind;
    unsigned depth;           // How many loops it is in.
    struct count_range times; // How many entries come in a row, how many rounds a loop has, or how many rows a gap has.

    // These cover the row's first occurrence, with all the rounds of a loop.
    size_t first_entry, end_entry;
    uint64_t first_launch, last_launch; // Both are zero if no launch starts there.

    struct count_range launches_per_round; // What each round of a loop adds to the numbers in its body.

    // Of the rows that hold the session's launch, in any occurrence, the innermost has these set.
    bool is_current;
    uint64_t current_launch;

    // The rest is for LAUNCH_ROW_ENTRIES.
    const struct timeline_entry *entry; // The first. The others agree with it on whether they can be entered.
    bool is_present;                    // The program is stopped in this launch, which has a row to itself.
    bool has_faulted;
    const char *kernel;                // Demangled. It is null unless the entries are known launches.
    struct source_position site;       // The host's line, or for a graph's node the line that made it.
    struct source_position graph_site; // The line that launched its graph. Either file may be null.
    struct dim3_range grid, block;
    struct count_range stream; // The default stream is zero, and the others count from one in the order of first use.
    struct count_range gpu;
    struct count_range graph, node; // The graph is zero outside graphs.
    struct count_range bytes;
    struct copied_allocation from, to;
};

struct launch_query {
    // If `first_launch` is not zero, only these launches are listed, with the copies that follow each. They get a row
    // each, unless that would be too many.
    uint64_t first_launch, last_launch;
    // If `end_entry` is not zero, these choose what is listed instead.
    size_t first_entry, end_entry;

    const char *kernel; // If it is set, only launches of this kernel are listed, and the loops that hold them.
    size_t most_rows;   // It must be at least LEAST_LAUNCH_ROWS. Rows that must be shown may add a few.
};

enum { LEAST_LAUNCH_ROWS = 20 };

struct launch_list {
    const struct launch_row *rows;
    size_t count;
    bool is_folded;

    // These are of all the history that is kept, whatever was asked for. The numbers are zero if it has no launch.
    uint64_t first_launch, last_launch;
    bool has_forgotten; // Earlier entries have been dropped, to stay within the budget.
    bool has_several_streams, has_several_gpus;
    bool is_present_in_launch; // Otherwise the program is stopped after the last entry.
};

// Fails unless there is a run whose timeline is kept. The list is in the arena, and is valid until the program moves.
MUST_CHECK struct error *debugger_list_launches(struct debugger *debugger, struct launch_query query,
                                                struct arena *arena, struct launch_list *list);

// The user's own writes are in no stream and on no GPU, and those of work that was not seen are not known.
static inline bool entry_has_stream(const struct timeline_entry *entry)
{
    bool was_unseen = entry->kind == ENTRY_CLOSED_LAUNCH && !entry->launch_number;
    return entry->kind != ENTRY_USER && !was_unseen;
}
