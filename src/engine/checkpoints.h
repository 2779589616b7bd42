// The checkpoints of one launch, and which of them are worth keeping. history.c takes them and goes back to them.
//
// A checkpoint holds clones of the clusters that were resident at its time. Global memory is too large to clone, so the
// checkpoint instead saves each page just before the page's first write since. Only the latest checkpoint gains pages.
// A page's *home* is where its bytes are kept in warpstep's own address space.
//
// The checkpoints' times strictly increase, and `bytes` is the sum of theirs.
#pragma once

#include "base/map.h"
#include "engine/gpu.h"

enum { HISTORY_PAGE = 4096, RECENT_PAGE_BITS = 6 };

struct checkpoint {
    // These are what the launch's members of the same names were.
    uint64_t time;
    uint64_t next_cluster;
    uint64_t outputs;
    uint32_t stalled_turns;
    VEC(struct cluster *) resident;
    size_t heap_event_count;

    struct number_map pages; // From a home to what was there.
    size_t bytes;            // What the clusters and the pages take.
};

struct recent_page {
    uintptr_t page;
    const struct region *region;
};

struct history {
    VEC(struct checkpoint *) checkpoints; // Oldest first. With none, the launch keeps no history.
    uint64_t next_time;                   // When the next is due, or TIME_UNKNOWN.
    uint64_t bytes;
    uint64_t budget;
    const struct gpu *gpu;                           // It is set while there are checkpoints.
    struct recent_page saved[1 << RECENT_PAGE_BITS]; // A cache of pages that the latest checkpoint has.
};

// Takes over a checkpoint that is later than all the others.
void history_append(struct history *history, struct checkpoint *checkpoint);

// Whether it takes more than the history of the whole run has left of the budget.
bool history_is_over_budget(const struct history *history);

// Merges away the checkpoints that are too close together for their age, and then more until the budget is met. The
// oldest and the latest always stay.
void history_thin(struct history *history, uint64_t now);

// Moves the start of history on by one checkpoint, and tells the GPU's `note_write` hook what is being forgotten.
void history_forget_oldest(struct history *history);

// Takes global memory back to the latest checkpoint at or before `time`, or else to the oldest. That checkpoint becomes
// the latest, and is returned.
const struct checkpoint *history_roll_back(struct history *history, uint64_t time);

// Takes global memory back to the checkpoint at `index`, but leaves the history as it is. What this overwrites is saved
// in `present`, which is in no history, so that checkpoint_restore_pages can undo it.
void history_peek_back(const struct history *history, size_t index, struct checkpoint *present);

// Writes the saved pages back to their homes.
void checkpoint_restore_pages(const struct checkpoint *checkpoint);

// Whether the checkpoint has saved a page that holds some of these bytes, which have thus probably been written since.
bool checkpoint_has_pages(const struct checkpoint *checkpoint, const struct region *region, uint64_t offset,
                          uint64_t size);

// Frees a checkpoint that is in no history.
void checkpoint_destroy(struct checkpoint *checkpoint);

// The slow path of history_ensure_saved.
void history_save_page(struct history *history, const struct region *region, uint8_t *home);

static inline struct recent_page *history_recent_page(struct history *history, const uint8_t *home)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15); // Multiplying by it spreads the pages over the cache.
    return &history->saved[(uintptr_t)home / HISTORY_PAGE * golden_ratio >> (64 - RECENT_PAGE_BITS)];
}

// Has the latest checkpoint, which must exist, save the page of a byte of the region or of its shadow.
static inline void history_ensure_saved(struct history *history, const struct region *region, uint8_t *home)
{
    const struct recent_page *recent = history_recent_page(history, home);
    if ((uintptr_t)home - recent->page >= HISTORY_PAGE || recent->region != region)
        history_save_page(history, region, home);
}
