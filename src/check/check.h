// The checkers. They watch launches through the engine's observer, and stop one the first time that they see each
// *cause*: a symptom at a line of the user's code. What they hand over is raw; the device puts it in the user's words.
#pragma once

#include "check/footprint.h"
#include "check/kinds.h"
#include "engine/engine.h"
#include "symbols/symbols.h"

struct checker;
struct cause;

struct check_options {
    uint32_t kinds;
    bool forgives;      // A bad access is left out and the launch goes on, so that one run finds more.
    bool samples;       // Of a large grid, only the first and last blocks are watched.
    bool strict_writes; // Unordered writes of one same value are a race too.
};

struct check_host {
    void *context;
    struct symbols *(*symbols_of)(void *context, const struct ptx_module *module);
    bool (*may_track)(const struct region *region); // False if it can be written unseen.
    const struct check_options *options;            // May change between runs of a launch.
};

// A line, as a number that is the same for every op on it. Zero is unknown.
typedef uint32_t site_id;

struct check_site {
    const char *function;
    struct source_position position;
};

enum symptom {
    SYMPTOM_BAD_ACCESS,
    SYMPTOM_STACK_OVERRUN, // It stays in the stack, but leaves its variable.
    SYMPTOM_RACE,
    SYMPTOM_EARLY_READ, // Of what an asynchronous copy has yet to bring.
    SYMPTOM_UNWRITTEN_MEMORY,
    SYMPTOM_UNASSIGNED_VARIABLE,
    SYMPTOM_ABSENT_LANE,
    SYMPTOM_OUTSIDE_MASK, // The address is the mask.
    SYMPTOM_SKIPPED_BARRIER,
    SYMPTOM_SPLIT_BARRIER,
    SYMPTOM_NAN,
    SYMPTOM_INFINITY,
};

enum use { USE_ARITHMETIC, USE_BRANCH, USE_ADDRESS, USE_ATOMIC, USE_OUTPUT };

// What another thread did, or this one earlier.
struct witness {
    site_id site;
    bool has_thread;
    struct dim3 block, thread;
    enum access_kind access;
};

struct suspicion {
    enum symptom symptom;
    struct thread thread;
    site_id site;
    struct witness other;
    uint64_t address; // Of a shuffle: the lane, times 32, plus the absent one, plus one.
    uint32_t size;
    enum access_kind access;
    enum fault_kind fault;
    enum use use;
    struct cause *cause;
};

struct checker *checker_create(struct check_host host);
void checker_destroy(struct checker *checker);
// The image's `annotate` hook.
void checker_annotate(struct checker *checker, struct code *code, struct arena *arena);
enum footprint_extent { NO_FOOTPRINT, FOOTPRINT_IN_HOSTS_REACH, WHOLE_FOOTPRINT };
// Before the launch first runs. A quiet one finds nothing, but what it writes is still noted.
void checker_watch(struct checker *checker, struct launch *launch, bool quiet, enum footprint_extent extent);
void check_refresh(struct launch *launch); // After the options have changed.
// After LAUNCH_ALARMED, gives each new cause once.
bool checker_take_suspicion(struct checker *checker, struct suspicion *suspicion);
struct check_site checker_site(const struct checker *checker, site_id site);
// Adds the cause's occurrences, so far and from now on, to a total.
void cause_count_in(struct cause *cause, uint64_t *total);

// Of a watched launch that has finished. It is empty if the launch hands data to others through flags of its own.
void check_take_footprint(struct launch *launch, footprint *result);

// The pointer that the address of a stopped thread's access was computed from, or zero.
uint64_t check_access_base(struct thread thread);
bool check_is_unassigned(struct thread thread, uint32_t frame, uint32_t reg);

// For a good address of shared memory, a byte for each byte: zero if nothing has written it. Null if that is not known.
const uint8_t *check_shared_states(struct thread thread, uint64_t address);

struct stack_object {
    const char *name;
    uint64_t start, size;
};

bool check_stack_object(struct thread thread, uint64_t address, struct stack_object *object);

// The host's side of which bytes of global memory have been written. No launch may be stopped meanwhile.

void region_define_as(struct region *region, uint64_t offset, const struct region *from, uint64_t from_offset,
                      uint64_t size);
// Stops tracking the regions that are now wholly written, looking at about `effort` bytes.
void regions_settle(struct memory_map *map, uint64_t effort);
