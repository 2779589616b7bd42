// Names a part of a block's shared memory when no access leads to it, as for a barrier or the target of a copy.
#pragma once

#include "device/reports/draft.h"

struct block;

// The block's typed views of shared memory. Gathering them costs far more than giving one name.
struct shared_namer {
    const struct block *block;
    struct arena *arena;
    VEC(struct shared_view) views;
    const struct draft *draft;
};

struct shared_namer shared_namer_create(const struct draft *draft, const struct block *block, struct arena *arena);
void shared_namer_release(struct shared_namer *namer);

// Gives the name that the types of a stopped thread's block have for some of its shared memory, or null. It lasts as
// long as the arena.
const char *name_shared_by_type(const struct draft *draft, uint64_t address, uint64_t size, struct arena *arena);

// Gives a name such as "s.full[1]". Without debug information it is a PTX variable and an offset, as in "storage+512".
// The address is as the namer's block sees it. One in another block is named as the same place in this one would be.
const char *name_shared(const struct shared_namer *namer, uint64_t address, uint64_t size);
