// When the accesses of an asynchronous operation are over.
//
// Such an access leaves an *asynchronous record*, which has the operation's queue and serial number in place of a
// clock. It is in no thread's order, not even that of the thread which issued it. Each warp keeps *milestones* instead,
// which say that a wait, or the end of an mbarrier's phase, has completed its operations up to some number. The access
// happens before whatever comes after such a milestone.
//
// Other clusters cannot see a warp's milestones. So the wait for a write to global memory replaces its records with
// ordinary ones, as if the waiting thread had written then.
#pragma once

#include "check/clocks.h"
#include "engine/observer.h"

enum milestone_kind { MILESTONE_WAIT, MILESTONE_WAIT_FOR_READS, MILESTONE_PHASE };

struct milestone {
    enum milestone_kind kind;
    enum async_queue queue;
    uint32_t lanes;
    uint32_t bound; // It completes the operations with lower numbers. With QUEUE_NONE, it completes only the last.
    uint32_t time;  // The warp's clock at the wait, or the phase.
    uint32_t key;   // The phase's mbarrier.
};

// Some bytes of global memory that a bulk copy has yet to write.
struct pending_write {
    access_record record;
    uint64_t start;
    uint32_t size;
};

// A zeroed one is empty.
struct warp_milestones {
    VEC(struct milestone) list; // The latest is last.
    VEC(struct pending_write) pending_writes;
    uint32_t forgotten[QUEUE_COUNT]; // The operations with lower numbers count as over for everyone.
};

// Replaces the pointers in a bitwise copy with copies of its own.
void milestones_unshare(struct warp_milestones *milestones);
void milestones_release(struct warp_milestones *milestones);

// Turns the record of an access that an asynchronous operation is about to make into an asynchronous one.
access_record milestones_defer(const struct warp *warp, access_record record, enum async_queue queue);
// Notes that such an access writes global memory.
void milestones_add_write(struct warp *warp, const struct access *access, access_record record);

// These take the observer's events `await_queue` and `complete`.
void milestones_await(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t bound, bool only_reads);
void milestones_complete(struct warp *warp, const struct async_operation *operation, uint32_t lanes,
                         enum async_end end);
// An mbarrier's present phase is to complete the lanes' cp.async so far.
void milestones_hand_over(struct warp *warp, uint32_t lanes, uint32_t key);

// Gives the warp's lanes whose next step comes after the end of an asynchronous access to the cluster's own memory. It
// stops once it has any of `wanted`.
uint32_t milestones_lanes_after(const struct warp *warp, access_record old, enum order_strength need, uint32_t wanted);

// Finds the first milestone that completes such an access, for whichever thread. Gives null if there has been none.
const struct milestone *milestones_first(const struct warp *warp, access_record old);
