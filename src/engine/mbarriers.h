// mbarrier objects: barriers in shared memory that count both arrivals and the bytes of asynchronous copies.
//
// A barrier's counts are in its own eight bytes. Beside them a cluster notes which barriers have been initialised and
// who waits for each, which only a debugger looks at. One barrier has several addresses, since other blocks can name it
// too, so it is known by a *key*: its offset in all the cluster's shared memory.
#pragma once

#include "engine/access_info.h"
#include "engine/cluster.h"

#define NO_MBARRIER UINT32_MAX

// The mode of every access to a barrier.
enum { MBARRIER_ACCESS = MEMORY_SHARED | MEMORY_READ | MEMORY_WRITE | MEMORY_OPAQUE | MEMORY_MBARRIER };

// The layout of the 64 bits is the engine's own, since programs treat it as opaque.
union mbarrier {
    uint64_t bits;
    struct {
        uint64_t pending : 20, expected : 20; // Arrivals: those still to come in this phase, and those of each phase.
        int64_t transactions : 23;            // The bytes still to come.
        uint64_t phase : 1;
    };
};

// What a cluster has noted of one initialised barrier.
struct known_mbarrier {
    uint32_t key;
    uint32_t phases_ended;
    uint64_t new_until; // The cluster's turn by which every warp has had one since the last phase ended.
    uint64_t bits;      // As the last instruction left them. Other bits mean that the program has reused the memory.
};

// Gives NO_MBARRIER unless the generic address is that of eight aligned bytes of a shared variable.
uint32_t mbarrier_key(const struct warp *warp, uint64_t address);
union mbarrier *mbarrier_at(const struct cluster *cluster, uint32_t key);
const struct block *mbarrier_block(const struct cluster *cluster, uint32_t key);
// The generic address that the barrier has in its own block.
uint64_t mbarrier_address(const struct cluster *cluster, uint32_t key);

// Reports that an asynchronous operation names a barrier. Gives false if the warp has stopped, as at a bad address.
bool mbarrier_check(struct warp *warp, const struct op *op, unsigned lane, uint64_t address);

void mbarrier_init(struct cluster *cluster, uint32_t key, uint32_t arrivals);
void mbarrier_invalidate(struct cluster *cluster, uint32_t key);

// Takes arrivals and bytes off what the barrier waits for, and ends its phase if nothing is left. Negative bytes are
// more to expect.
void mbarrier_count(struct cluster *cluster, uint32_t key, uint32_t arrivals, int64_t bytes);

// Whether the barrier's last phase ended so recently that some warp has had no turn in which to see that.
bool mbarrier_phase_is_new(struct cluster *cluster, uint32_t key);

// Notes how some lanes' test of a barrier went. A lane whose test fails twice in a row is taken to wait for the
// barrier.
void mbarrier_note_test(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key, bool succeeded);

// Whether the phase that a lane was waiting for at this op has ended since its last turn, and the barrier has then been
// initialised again. On a GPU the lane would have woken in between.
bool mbarrier_has_woken(struct warp *warp, const struct op *op, unsigned lane, uint32_t key, bool phase);

// The key of the barrier whose present phase a lane waits for, or NO_MBARRIER.
uint32_t mbarrier_awaited(const struct warp *warp, unsigned lane);

// The barriers of a cluster that have been initialised, by rising key. Some may since have been overwritten.
const struct known_mbarrier *mbarriers_known(const struct cluster *cluster, size_t *count);

// Gives whether a generic address is that of a barrier in use, and if so its state.
bool mbarrier_look(const struct warp *warp, uint64_t address, union mbarrier *state);

// Gives the clone of a cluster notes of its own.
void mbarriers_clone(struct cluster *to, const struct cluster *from);
void mbarriers_release(struct cluster *cluster);
