// What last wrote the numbers of a comparison, and what sets the writers of the wrong ones apart from the others.
#pragma once

#include "debugger/compare/comparison.h"
#include "debugger/compare/index_set.h"
#include "device/timeline/writes.h"

// Of a larger array, the writers of a sample are found.
enum { MOST_TRACED_NUMBERS = 1 << 20 };

// Something that a thread has a number for.
enum trait_kind {
    TRAIT_BLOCK_X,
    TRAIT_BLOCK_Y,
    TRAIT_BLOCK_Z,
    TRAIT_BLOCK, // Its index in the grid, as dim3_index gives it.
    TRAIT_THREAD_X,
    TRAIT_THREAD_Y,
    TRAIT_THREAD_Z,
    TRAIT_WARP,
    TRAIT_LANE,
    TRAIT_COUNT,
};

struct writer_trait {
    enum trait_kind kind;
    struct index_set values;
};

// The numbers that one line of a kernel, one call of the host's, or nothing, has written last.
struct writer_group {
    enum write_kind kind;
    const char *name;   // It completes "written by ...". For threads, it is their kernel's.
    const char *reason; // As in a last_write.
    uint64_t differing, agreeing;
    bool may_be_rewritten; // A later launch, of which only the changes are known, may have stored the same values.

    // The copy that carried the differing numbers here, or with none of those the others. Null unless there is just
    // one.
    const char *copy;

    // The rest is for WRITE_BY_THREAD. A launch in which the line wrote no differing number is in another group.
    struct source_position position;
    uint64_t launch_count, first_launch, last_launch;
    struct dim3 grid, block; // They are zero unless all those launches have the same.

    // Each thread that wrote a differing number has all of these traits, and each rules out some of the others.
    struct writer_trait traits[TRAIT_COUNT];
    size_t trait_count;
    uint64_t agreeing_alike; // How many numbers that agree were written by threads that have them too.

    bool is_one_thread; // All the differing numbers come from this one.
    struct dim3 only_block, only_thread;
};

struct writer_summary {
    struct writer_group **groups; // Those with the most differing numbers come first, and then those with most others.
    size_t group_count;
    uint64_t differing, agreeing; // How many numbers were traced.
};

// It gives up after that many seconds, unless they are zero, and at Ctrl-C. An error is a whole sentence on why the
// writers are not known. The session is where it was afterwards, but its frames must be listed again.
MUST_CHECK struct error *comparison_find_writers(const struct comparison *comparison, unsigned seconds,
                                                 struct arena *arena, struct writer_summary *summary);
