// What the program's annotations let a launch do with each part of its memory.
//
// A *grant* gives rights to one range or allocation, or to all the memory of a GPU, in one *set* of permissions. A
// launch is under up to three sets: the one that is bound to its stream, its GPU's and its process's. The first grant
// that is found in that order counts, and those for whole GPUs come after all others.
#pragma once

#include "engine/access_info.h"
#include "engine/annotations.h"
#include "protocol/annotations.h"
#include "protocol/launch.h"

struct memory_map;
struct region;

struct grant {
    uint32_t rights;
    const uint64_t *origin; // Host return addresses at the annotation. It is null where nothing has been said.
};

struct permission_set {
    struct number_map grants; // By what they are about: see grant_subject.
    struct grant of_gpu[MOST_GPUS];
    struct grant inherited; // The rights that the other sets may still give while this one is bound.
};

// A set that a host thread has bound to the stream of its next launch.
struct binding {
    int thread;
    const struct permission_set *set;
    struct grant inherited; // As the set's own, and in addition to it.
    uint64_t since;         // As a span's.
    bool has_stream;
    uint64_t stream;
};

// A zeroed one restricts nothing.
struct permissions {
    struct number_map sets; // By handle. Those of the process and its GPUs are made when they are first changed.
    uint64_t created_count;
    VEC(struct binding) bindings;
    uint64_t since; // As a span's, for the last change to any of this.
};

void permissions_deinit(struct permissions *permissions);

// The handle must not be in use.
struct permission_set *permissions_add_set(struct permissions *permissions, uint64_t handle);
// This also ends the set's bindings.
void permissions_remove_set(struct permissions *permissions, uint64_t handle);
void permission_set_empty(struct permission_set *set);

// Names the range or, if that is null, the allocation.
uint64_t grant_subject(const struct annotated_range *range, const struct region *allocation);
// With RIGHTS_UNSAID, it takes the grant away.
void permission_set_put(struct permission_set *set, uint64_t subject, struct grant grant);

// The annotations as one launch sees them. What has changed since it was submitted is not held against it.
struct launch_rules {
    const struct memory_map *map;     // Null if nothing is annotated.
    uint64_t serial;                  // That of the launch's work.
    unsigned device;                  // Numbered as a region's is.
    uint8_t gpu_of_device[MOST_GPUS]; // The numbers by which the program knows them.
    struct binding binding; // Its set is null if there is none, and is valid only until the permissions change.
};

// Addresses that are all alike to a launch.
struct memory_stretch {
    uint64_t start, end;
    const struct annotated_range *range; // The innermost one, or null.
    bool is_usable;
    struct grant grant; // It has no rights unless the stretch is usable.
};

// Gives a stretch that holds an address of the allocation.
struct memory_stretch rules_stretch_at(const struct launch_rules *rules, const struct region *allocation,
                                       uint64_t address);

// Gives the first stretch of an access in which the launch lacks this right, or else the last.
struct memory_stretch rules_judge(const struct launch_rules *rules, const struct region *allocation, uint64_t address,
                                  uint64_t size, uint32_t right);

static inline uint32_t right_needed_for(enum access_kind kind)
{
    static const uint32_t rights[] = {
        [ACCESS_READ] = RIGHT_TO_READ, [ACCESS_WRITE] = RIGHT_TO_WRITE, [ACCESS_ATOMIC] = RIGHT_TO_ATOMICS};
    return rights[kind];
}
