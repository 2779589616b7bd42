// The memory through which warpstep directs a scout and hears from it.
//
// The scout's PTX reads these structs by their offsets, so every number is 64 bits wide. Blocks are given by their
// linear index in the grid.
#pragma once

#include <stdint.h>

#include "cuda/tensor_map.h"

#define SCOUT_CONTROL_NAME "warpstep_control"
#define SCOUT_NO_BLOCK UINT64_MAX

enum { SCOUT_WATCHES = 4, SCOUT_WANTS = 8, SCOUT_MOST_SLOTS = 1024, SCOUT_MOVED_MAPS = 1 << 14 };

// An allocation, or a usable part of one, in the table or in a slot. In a slot the sizes cover only the part in which
// an access needs no further test, and may be zero.
struct scout_entry {
    uint64_t start;
    uint64_t readable; // How many bytes from the start may be read.
    union {
        uint64_t writable; // In a slot: the same for writes.
        struct {
            uint32_t has_room;  // In the table: writes have somewhere to go. In a dry run that takes a copy.
            uint32_t forbidden; // In the table: the rights, as in protocol/annotations.h, that the launch lacks.
        };
    };
    uint64_t shift; // What to add to an address in it, to reach the copy.
};

// The addresses of a watchpoint. An unused one is empty.
struct scout_watch {
    uint64_t start, end;
};

// The scout's one variable, in constant memory. A struct scout_entry follows it for each slot.
struct scout_control {
    uint64_t report;                 // The device address of a struct scout_report.
    uint64_t table, table_count;     // Every allocation, in order of address, after an empty one that starts at zero.
    uint64_t first_block, end_block; // Blocks outside this range exit at once.
    uint64_t is_real;                // Zero in a dry run.
    uint64_t is_rerun;               // A rerun is a dry run that goes on past its hits.
    uint64_t hits_from;              // The first block whose hits a rerun reports.
    uint64_t moved_maps; // The device address of a struct scout_moved_maps, if the kernel has tensor copies.
    struct scout_watch writes[SCOUT_WATCHES], reads[SCOUT_WATCHES];
};

struct scout_report {
    uint64_t first_hit;    // The lowest block that had a hit, or SCOUT_NO_BLOCK.
    uint64_t abandon_from; // In a dry run, blocks from this one on give up soon, and count as hit.
    uint64_t drain_from;   // Of a pipelined kernel, abandoned blocks only fail to start. From this one on they drain,
    uint64_t quit_from;    // and from this one on their threads exit. See pipelines.h.
    uint64_t rerun_first, rerun_end; // The blocks that a rerun's hits lie in.
    uint64_t wanted[SCOUT_WANTS];    // Addresses whose allocations were written but have no copy yet.
};

// The tensor maps that a dry run has pointed at copies. Only the scout reads it. Each run starts with zero states.
struct scout_moved_maps {
    uint64_t states[SCOUT_MOVED_MAPS];
    CUtensorMap maps[SCOUT_MOVED_MAPS];
};
