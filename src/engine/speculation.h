// What a runner has read and written while it runs ahead of its turn. parallel.c explains the whole scheme.
//
// A speculation holds the runner's writes to global memory back, and remembers the values that it read. One thread owns
// it. It reads memory while the runner whose turn it is may be writing, which is safe because nothing that it read
// counts until speculation_holds has compared it again, in the owner's own turn.
#pragma once

#include "engine/memory_map.h"

struct launch;

struct speculation *speculation_create(void);
void speculation_destroy(struct speculation *speculation);

// Forgets all that was read and written.
void speculation_reset(struct speculation *speculation, const struct launch *launch);

// Whether reads of the region may go straight to memory, since the launch has not written it. If the launch does so
// later, the speculation no longer holds.
bool speculation_may_read(struct speculation *speculation, const struct launch *launch, const struct region *region);

// Makes room for one touch by each lane of a warp. This may move what earlier touches gave.
void speculation_reserve(struct speculation *speculation);

// Notes an access to bytes within one 64-byte line, and gives the speculation's own copy of them to use for it.
uint8_t *speculation_touch(struct speculation *speculation, const struct region *region, uint8_t *home, uint32_t size,
                           uint32_t mode);

// Reads into `bytes`, or writes from them, across any lines.
void speculation_copy(struct speculation *speculation, const struct region *region, uint8_t *home, void *bytes,
                      size_t size, uint32_t mode);

// Whether running further ahead is useless, because the speculation cannot hold or has grown too large.
bool speculation_should_end(const struct speculation *speculation, const struct launch *launch);

// Whether all that was read is still as it was. This and the commit must be called in the runner's turn.
bool speculation_holds(struct speculation *speculation, const struct launch *launch);

// Makes the writes that were held back.
void speculation_commit(struct speculation *speculation, struct launch *launch);
