// The GPU's memory as the engine sees it. A region on the GPU is *remote*, and has no bytes until a held launch uses
// it. It then gets a *view*, which is fetched a chunk at a time, and is written back before the GPU runs again.
//
// A chunk that the engine may write has a *twin*, which holds the bytes as the GPU has them. Only the bytes that differ
// from the twin are written back, so what the host or another stream has written meanwhile is kept.
//
// The engine's threads may call view_fetch at the same time. The rest is for when the engine is not running.
#pragma once

#include "engine/memory_map.h"
#include "protocol/messages.h"

struct real_gpu;

struct region *remote_region_add(struct real_gpu *real, struct memory_info memory, enum region_kind kind);

// Gives the region bytes, none of which count as fetched. If there is no room for them, it stays without a view.
void view_open(struct real_gpu *real, struct region *region);
// The engine's `fetch_remote` hook, whose context is the process.
bool view_fetch(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size);

bool view_was_written(const struct region *region);
// Whether the chunk that holds the address has been fetched. Either way, it gives the size of the rest of that chunk.
bool view_has(const struct region *region, uint64_t address, uint64_t *size);

// These are for all the views of the held launch.
void views_write_back(struct real_gpu *real);
// Call this when the GPU's memory has changed. What has not been written back is lost.
void views_invalidate(struct real_gpu *real);
void views_close(struct real_gpu *real);
