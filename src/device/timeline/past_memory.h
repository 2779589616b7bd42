// The memory of a past. Its regions are remote, and a chunk is fetched from the timeline when a moment first uses it.
//
// Fetching leaves a page alone if thinning has dropped its version. That is right, because the past has then come from
// a checkpoint by running each entry again, and one of those wrote the page.
#pragma once

#include "device/timeline/state.h"

struct past_memory {
    struct timeline *timeline;
    struct gpu *gpu;
    pthread_mutex_t lock;    // The engine's threads fetch at the same time.
    struct number_map shown; // The regions that are in the GPU's map, by their allocations.
    size_t moment;           // NO_ENTRY at first.

    // Each move has a number. A chunk that was fetched before the last jump has nothing that can be kept.
    uint64_t moves, last_jump;
};

void past_memory_init(struct past_memory *memory, struct timeline *timeline, struct gpu *gpu);
void past_memory_deinit(struct past_memory *memory);

// The moment must be a checkpoint.
void past_memory_jump(struct past_memory *memory, size_t moment);
// Goes on to the next moment. If the entry is repeatable, it must have been run again.
void past_memory_advance(struct past_memory *memory);

// Does the work of the engine's `bring` hook.
bool past_memory_bring(struct past_memory *memory, struct region *region, uint64_t address, uint64_t *start,
                       uint64_t *size);

// Once the moment's entry has been run again, this tells whether its pages are as it left them the first time.
bool past_memory_agrees(struct past_memory *memory);
