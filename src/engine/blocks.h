// Looking at the blocks of a launch that has stopped: how far each has got, and what is in their shared memory.
#pragma once

#include "engine/launch.h"

struct cluster;
struct ptx_variable;

enum block_state { BLOCK_NOT_STARTED, BLOCK_RESIDENT, BLOCK_FINISHED };

uint64_t launch_blocks_started(const struct launch *launch);

// Gives the block's state. It sets `result` if the block is resident, or is being previewed.
enum block_state launch_find_thread(struct launch *launch, struct dim3 block, struct dim3 thread,
                                    struct thread *result);

// A thread that is alive, of the first resident block.
struct thread launch_waiting_thread(struct launch *launch);

// Blocks that are in one state. Between those of different ranges, `first` and `last` are in the order that they run.
struct block_range {
    enum block_state state;
    struct dim3 first, last;
    uint64_t count;
};

typedef VEC(struct block_range) block_range_list;

// Each resident block is a range of its own.
void launch_list_blocks(struct launch *launch, block_range_list *ranges);

// A number that changes whenever a resident block's registers, stacks or shared memory do, or its threads move.
uint64_t launch_fingerprint(const struct launch *launch);
uint64_t cluster_fingerprint(const struct cluster *cluster);

struct shared_object {
    const struct ptx_variable *variable; // Dynamic shared memory may have none.
    uint64_t start, size;
    bool dynamic;
};

// Finds the shared variable nearest to a generic address.
bool launch_shared_object(const struct launch *launch, uint64_t address, struct shared_object *object);

// The block whose shared memory a generic address names. The address becomes the one that its own threads use.
struct dim3 warp_shared_owner(const struct warp *warp, uint64_t *address);
