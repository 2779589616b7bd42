// Finds the last write of some global bytes before a time in the run, through whichever copies have carried them.
//
// The way back from a value to its write is its *trail*. A copy that the trail passes through is a *hop*. A write that
// stores the value that was there already is still a write.
//
// Host code writes managed and pinned memory, and its own buffers, unseen. Wherever a trail passes through such memory,
// what arrived there is compared with what left, and the trail ends at the host if they differ.
#pragma once

#include "base/error.h"
#include "device/gpu_replay.h"
#include "device/timeline/entries.h"

enum { MOST_WRITES_AT_ONCE = 1 << 22 };

// Just before the step that an entry's launch makes at this time. With time zero it is just before any entry, or the
// timeline's `end`.
struct run_time {
    size_t entry;
    uint64_t time;
};

enum write_kind {
    WRITE_UNKNOWN, // It cannot be told. `reason` says why. Any `entry` is the last that may have written them.

    // The write's `entry` made these.
    WRITE_BY_THREAD,
    WRITE_BY_LAUNCH,    // The launch changed the bytes, but cannot be run again to find the thread. `reason` says why.
    WRITE_BY_HOST_COPY, // A copy from the host, of what host code had put there.
    WRITE_BY_FILL,
    WRITE_BY_WORD,
    WRITE_BY_LIBRARY,
    WRITE_BY_USER, // Its entry is NO_ENTRY if that was during the session's own launch.

    WRITE_BY_HOST,       // Host code has written the bytes directly, since `entry` last did.
    WRITE_NOT_BY_DEVICE, // No kernel or copy has written them. Host code can, and whether it has is not known.
    WRITE_INITIAL,       // They have their variable's initial value.
    WRITE_NEVER,         // Nothing has written them since they were allocated.
    WRITE_FORGOTTEN,     // Nothing has written them since the start of the timeline, and they are older than that.
};

// An instruction, and the calls that led to it. One search gives the same pointer for the same site.
struct write_site {
    const struct ptx_function *function;
    uint32_t instruction;
    const struct write_site *caller; // Null in the kernel.
};

// Trails that go the same way share their hops.
struct write_hop {
    size_t entry;                  // Of the copy.
    const struct write_hop *later; // The next copy that carried the bytes, or null.

    // Adding `shift` to the trail's address in the copy's source gives its address in the destination, where it has
    // `size` bytes. The copy may have brought only some of those, of which the first was `skipped` bytes in.
    uint64_t shift, size, skipped;
};

struct last_write {
    enum write_kind kind;
    size_t entry;                 // Or NO_ENTRY.
    uint64_t address, size;       // Where the bytes were then. If a copy carried only some, these are those.
    const struct region *region;  // The description of what held them, or null for the host's own memory.
    const struct write_hop *hops; // The first copy that carried them on from there, or null.
    const char *reason;           // It completes "because ...". With WRITE_BY_THREAD it says why a rerun has differed.

    // The latest launch after this write that has not been run again, and that may have stored the same value.
    // Otherwise this is NO_ENTRY.
    size_t passed_over;

    uint8_t *left; // What a launch of the timeline has left in the bytes, or null if that is not known.

    // These are for WRITE_BY_THREAD.
    uint64_t time; // Just before the write.
    struct dim3 block, thread;
    const struct write_site *site;
    bool is_atomic;
    bool is_in_own_launch;  // Only debugger/motion/writes.h sets this. Without a timeline, the entry is then NO_ENTRY.
    struct segment segment; // Of the session's own launch, on a real GPU.
};

// Some ranges of the same size, whose writes are wanted. They may be in any order, and in the host's own memory too.
struct write_query {
    struct run_time before;
    const uint64_t *addresses;
    size_t count;
    uint64_t size;

    // Reads memory as it is at that time, and gives how many bytes it could. It is needed for the host's own memory.
    // Without it, the timeline's record is used.
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;

    // The time does not count the blocks that a real GPU has run, so running the launch again would not come to it.
    bool time_is_partial;
};

// It keeps a past open between questions, so it must be closed before the present moves. What its answers point to
// lasts until then.
struct write_search;

// The timeline must be kept. The flag interrupts a search, which then fails.
struct write_search *write_search_open(struct device *device, const atomic_bool *interrupt);
// It takes null too.
void write_search_close(struct write_search *search);

// Gives one answer for each address. However many there are, a launch is searched at most once, or on a real GPU twice.
MUST_CHECK struct error *write_search_find(struct write_search *search, const struct write_query *query,
                                           struct last_write *writes);
