// The *recorder* is the observer of a scratch launch, which turns one cluster's steps into writes.
//
// recorder.c runs the launch and hears its events, steps.c notes what each op wrote, and layouts.c takes down what the
// copies and the matrix instructions say of themselves.
#pragma once

#include "dataflow/layouts.h"
#include "dataflow/record.h"
#include "engine/observer.h"

// Records the cluster from its start, or else from the start of history.
MUST_CHECK struct error *recorder_run(struct dataflow *record, uint64_t until);

// Records a segment's interval again. It is not loaded afterwards if the launch's history no longer has that.
MUST_CHECK struct error *recorder_repeat(struct dataflow *record, struct flow_segment *segment);

// Some bytes that the running op writes. Their values are read once it has run.
struct pending_span {
    uint64_t start; // As `cell_address` or `tensor_address` gives it.
    uint32_t size;
    uint8_t space; // enum flow_space
    uint8_t lane;
};

// Some lanes to which a barrier is about to give its result.
struct pending_tally {
    struct warp *warp;
    const struct op *op;
    uint32_t frame;
    uint32_t lanes;
};

struct warp_chains {
    VEC(const struct call_chain *) of_frame; // Null where it has not been looked up yet.
};

struct recorder {
    struct dataflow *record;
    uint64_t until;
    struct flow_segment *segment;
    bool repeats; // It fills only that one segment.

    bool has_started; // The cluster has.
    bool has_finished;
    bool has_too_many_chains;
    atomic_bool must_stop;
    struct warp_chains *chains; // For each warp of the cluster.

    // These are about the op that is running.
    struct write step; // What all of its writes have in common.
    const uint32_t *members;
    VEC(struct pending_span) spans;
    VEC(struct pending_tally) tallies;
    struct layout_draft draft;
};

static inline struct recorder *recorder_of(const struct warp *warp)
{
    return warp->runner->launch->control->context;
}

// Makes sure that the segment can take the writes of a step at this time.
void recorder_begin_step(struct recorder *recorder, uint64_t time);

// The chain of calls that leads to one of the warp's frames.
const struct call_chain *recorder_chain(struct recorder *recorder, const struct warp *warp,
                                        const struct warp_frame *frame);

// The start of a write by an op, at the time of the running one. It may be another warp's, which that has released.
struct write recorder_write(struct recorder *recorder, const struct warp *warp, const struct warp_frame *frame,
                            const struct op *op, uint32_t lanes);

// Adds a write of a register of its frame, with the values that are there now.
void recorder_add_register(struct recorder *recorder, const struct warp *warp, struct write write, slot_t slot);

// Adds a write of `size` bytes at each lane's address.
void recorder_add_scattered(struct recorder *recorder, const struct write *write);

// Adds a write of some bytes that have lost their contents.
void recorder_add_forgotten(struct recorder *recorder, struct write write, enum flow_space space, uint64_t start,
                            uint32_t size);

void recorder_note_span(struct recorder *recorder, struct pending_span span);

// The observer's hooks that steps.c and crossings.c have.
handler_fn record_step;
void record_enter(struct warp *warp, uint32_t lanes);
void record_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
void record_meeting(struct warp *warp, const struct meeting *meeting);
void record_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole);

// Adds the results of the barriers that the running op has opened.
void record_tallies(struct recorder *recorder);
