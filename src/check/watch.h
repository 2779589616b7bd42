// What the checkers keep beside the engine's state, and what they share.
//
// What belongs to a cluster is copied with it, and so goes back in time with it. What belongs to the launch is changed
// only by the runner whose turn it is.
#pragma once

#include "check/notes.h"
#include "check/stamps.h"
#include "engine/observer.h"

struct checker {
    struct check_host host;
    VEC(struct check_site) sites;
    struct number_map site_of_key, causes;
    VEC(struct suspicion) unheard;
    uint64_t launches;
};

// Some warps' accesses before a clock.
struct span {
    uint32_t first, count, clock;
};

// The accesses that are known to have happened. To stay small it may claim too many, which hides races but invents
// none.
typedef VEC(struct span) knowledge;

struct logged_access {
    struct viewpoint viewpoint;
    uint32_t lanes, size;
    enum access_shape shape;
    uint64_t stamp, start;
    size_t first_offset;
};

struct access_log {
    VEC(struct logged_access) accesses;
    VEC(uint32_t) offsets;
};

// A place with the calls that lead to it, outermost first.
enum { PATH_DEPTH = 8 };

struct path {
    uint32_t length;
    site_id site;
    const struct op *ops[PATH_DEPTH];
    const struct code *codes[PATH_DEPTH];
};

struct effect {
    uint32_t lanes; // In a block's list, a thread's number.
    struct path path;
};

enum { KEPT_EFFECTS = 4, THOROUGH_CLUSTERS = 8, LARGEST_UNSAMPLED_GRID = 64 };
enum scope_kind { SCOPE_BLOCK, SCOPE_GPU, SCOPE_COUNT };

// The state of a byte of memory. A poisoned one was computed from one that was never written.
enum { BYTE_UNWRITTEN = 0, BYTE_POISONED = 1, BYTE_WRITTEN = 0xff, LARGEST_ACCESS = 16 };

struct local_byte {
    uint32_t unwritten, poisoned; // Lanes.
};

// Where the unknown bits of one lane's register came from.
struct lane_taint {
    uint64_t bits, address;
    site_id origin, first_use; // The second is zero until something has been computed from it.
    uint8_t symptom, size;
};

struct taint {
    uint32_t lanes;
    struct lane_taint of[WARP_SIZE];
};

// A load is seen before it takes effect, so its taints wait here until the warp's next op.
struct tainted_load {
    const struct op *op;
    uint32_t frame_offset, lanes;
    site_id site;
    uint64_t addresses[WARP_SIZE];
    uint8_t states[WARP_SIZE][LARGEST_ACCESS];
};

// An asynchronous copy that some lanes have not waited for.
struct flight {
    uint32_t lanes, size;
    uint32_t starts[WARP_SIZE], groups[WARP_SIZE];
};

typedef VEC(struct flight) flight_list;
enum { MOST_FLIGHTS = 1024 }; // A warp's further ones are not followed.

struct warp_checks {
    struct block_watch *block;
    struct viewpoint viewpoint;
    uint32_t clock;
    bool has_stamped; // At this clock.
    uint32_t met[WARP_SIZE];
    uint32_t fenced[SCOPE_COUNT];
    knowledge known;

    VEC(struct local_byte) local;
    struct number_map taints; // By a register's offset.
    struct tainted_load *load;

    struct effect effects[KEPT_EFFECTS]; // The lanes' last writes since their last barrier.

    flight_list flights;
    uint32_t commits[WARP_SIZE];
};

struct block_watch {
    uint32_t epoch;                    // How many barriers it has passed.
    uint32_t fence_epoch[SCOPE_COUNT]; // Of the last fence in it, plus one.
    knowledge known, at_barrier[BARRIER_COUNT];

    struct effect waiting; // The first thread at a barrier for the whole block; no path if there is none.
    struct effect departed[KEPT_EFFECTS];
    uint32_t departed_count;
};

struct cluster_checks {
    struct block_watch *blocks;
    struct warp_checks *warps;
    uint32_t floor;
    struct number_map flags; // From an address to what has been released there, for this cluster alone.

    struct stamps stamps;
    struct access_log reads;                // Those that need no stamps unless their object is written.
    uint64_t read_objects, written_objects; // A bit for each class of shared variable, since the last barrier.

    site_id *in_flight; // For each word of shared memory, the site of a copy to it, plus one. Null before the first.
    uint32_t flight_count;

    uint8_t *shared;          // The state of each byte.
    uint32_t *written_prefix; // For each shared variable of each block, how much of it is known to be written.
};

struct runner_checks {
    struct access_log log; // Of global memory, while it runs ahead.
    uint64_t written_classes, skipped_classes;
    bool unwrites; // It holds back a write that takes a byte's value away.
    footprint touches;
};

struct launch_checks {
    struct checker *checker;
    uint64_t serial;
    uint32_t allowed; // The kinds that can be looked for in it. Some need to have seen it from its start.
    enum footprint_extent extent;
    bool samples;
    bool trusts_flags; // CUB and Thrust pass work between blocks through flags with no fence.
    bool hands_over;   // It orders accesses through flags, or may, unseen.
    uint64_t forgiven, latest_time;
    struct stamps stamps;
    _Atomic uint64_t written_classes;
    struct number_map flags;
    footprint touches;
};

static inline struct launch_checks *launch_watch_of(const struct warp *warp)
{
    return warp->runner->launch->checks;
}

static inline bool looks_for(const struct warp *warp, enum finding_kind kind)
{
    const struct launch_checks *watch = launch_watch_of(warp);
    return watch->allowed & watch->checker->host.options->kinds & CHECK_OF(kind);
}

static inline bool is_local(const struct access *access)
{
    return in_window(access->start, LOCAL_WINDOW);
}

static inline bool is_replay(const struct launch *launch, uint64_t time)
{
    return time < launch->furthest_time;
}

// Where an object of shared memory starts, among those of all the cluster's blocks.
static inline uint32_t shared_start(const struct warp *warp, const struct access *access, uint32_t *rank)
{
    const struct cluster *cluster = warp->block->cluster;
    uint32_t named = (uint32_t)access->start >> SHARED_RANK_SHIFT;
    *rank = named ? named - 1 : warp->block->rank;
    return *rank * ((cluster->launch->shared_extent + 15) & ~15U) +
           (uint32_t)(access->bytes - cluster->blocks[*rank].shared);
}

// checker.c

// Counts an occurrence in each of the lanes, and raises the alarm if its cause is new.
void suspect(struct warp *warp, uint32_t lanes, struct suspicion suspicion);
struct runner_checks *runner_watch_of(struct runner *runner);
struct witness witness_of(const struct launch *launch, site_id site, uint64_t warp_number, unsigned lane);
// The bytes that a lane of a plain store writes.
void stored_bytes(const struct warp *warp, const struct op *op, unsigned lane, uint8_t *bytes);

// order.c: what happens before what.

void order_start(struct cluster *cluster);
void order_clone(struct cluster *to, const struct cluster *from);
void order_release(struct cluster *cluster);
void flags_release(struct number_map *flags);
void order_arrive(struct warp *warp, unsigned barrier);
void order_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole);
void order_meet(struct warp *warp, uint32_t lanes);
void order_fence(struct warp *warp, const struct op *op, uint32_t lanes);
void order_signal(struct warp *warp, unsigned lane, uint64_t address, bool awaits);
// For an atomic or volatile access.
void order_acquire_at(struct warp *warp, const struct access *access);
void order_release_at(struct warp *warp, const struct op *op, const struct access *access);
// The part of the answer that a viewpoint lacks.
bool order_knows(const struct warp *warp, unsigned lane, uint64_t stamp);

// races.c

void races_access(struct warp *warp, const struct op *op, const struct access *access);
void races_forget_reads(struct cluster_checks *watch);
bool races_settle(struct runner *runner, bool commits);

// shadow.c: which bytes have been written.

void shadow_start(struct cluster *cluster);
void shadow_clone(struct cluster *to, const struct cluster *from);
void shadow_release(struct cluster *cluster);
void shadow_enter(struct warp *warp, uint32_t lanes);
// The lanes that would read a byte that is not written.
uint32_t shadow_doubtful_lanes(struct warp *warp, const struct access *access);
void shadow_define(struct warp *warp, const struct access *access);
void shadow_get(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states);
void shadow_set(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states);
void shadow_copy_local(struct warp *warp, uint32_t to, uint32_t from, uint32_t size, uint32_t lanes);

// taints.c and uses.c: unknown values in registers.

struct taint *taint_find(const struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes);
void taint_set(struct warp *warp, uint32_t frame_offset, slot_t slot, unsigned lane, struct lane_taint taint);
void taint_clear(struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes);
void taints_clear(struct warp_checks *watch);
void taints_clone(struct warp_checks *to, const struct warp_checks *from);
// The states of the bytes of a lane's value, and the reverse.
void taint_to_states(const struct taint *taint, unsigned lane, uint8_t *states, uint32_t size);
struct lane_taint taint_of_states(const uint8_t *states, uint32_t size, uint64_t address, site_id site);
void taints_finish_load(struct warp *warp, const struct op *next, uint32_t lanes);
void taints_enter(struct warp *warp, uint32_t lanes);
void taints_leave(struct warp *warp, const struct warp_frame *frame);
void taints_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
void taints_meet(struct warp *warp, const struct meeting *meeting);
void uses_access(struct warp *warp, const struct op *op, const struct access *access);
handler_fn uses_step;

// barriers.c

void barriers_note_effect(struct warp *warp, const struct op *op, uint32_t lanes);
void barriers_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier);
void barriers_exit(struct warp *warp, const struct op *op, uint32_t lanes);
void barriers_stray(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask);

// copies.c

void copies_issue(struct warp *warp, const struct op *op, uint32_t lanes, uint8_t *const *places, uint32_t size);
void copies_advance(struct warp *warp, uint32_t lanes, enum copy_step step, uint32_t groups_left);
bool copies_read(struct warp *warp, const struct op *op, const struct access *access); // Gives whether it is too early.
void copies_release(struct cluster *cluster);
void copies_clone(struct cluster *to, const struct cluster *from);

// stack.c

void stack_access(struct warp *warp, const struct op *op, const struct access *access);

// finite.c

// Gives the lanes in which the op makes such a value that is not to be reported yet.
uint32_t finite_step(struct warp *warp, const struct op *op, uint32_t lanes);
// Whether a register that held such a value's successor still does. If so, gives which it is.
bool finite_is_lost(const struct warp *warp, slot_t slot, unsigned lane, enum symptom *symptom);
