// A *scan* takes one access of a warp through a table of records. It compares the access with the records of the bytes
// that it touches, reports those that it races with, and leaves its own.
//
// An access can also be logged, and scanned later. Only its viewpoint is known then, so such a scan cannot be sure of a
// race. It only says that it is in doubt.
#pragma once

#include "check/record_table.h"
#include "engine/observer.h"

// What scans have overwritten. It holds runs of records, each followed by its length and by where it was.
typedef VEC(uint64_t) record_undo_log;

struct race_scan {
    struct record_table *table;
    uint64_t start; // The address in the table that the access's offsets count from.
    const struct access *access;
    access_record record; // Lane 0's.
    struct viewpoint viewpoint;

    struct warp *warp; // This and the op are null for a logged access.
    const struct op *op;
    record_undo_log *undo; // It may be null.

    bool acquires; // It is a strong read, so the strong writes that it sees come before what its thread does next.
    bool in_doubt; // It has met what may be a race, or could not be finished.
};

void race_scan_run(struct race_scan *scan);

// Replaces an asynchronous record with the scan's own, in as many bytes from its start as its access has.
void race_scan_settle(struct race_scan *scan, access_record pending);

// Puts back what the logged scans overwrote.
void record_undo(record_undo_log *undo);

struct logged_access {
    struct viewpoint viewpoint;
    uint32_t lanes, size;
    enum access_shape shape;
    access_record record;
    access_record settled; // If it is not zero, this is no access, and stands for a call of race_scan_settle.
    uint64_t start;
    size_t first_offset; // An index into the log's offsets.
};

// A zeroed log is empty.
struct access_log {
    VEC(struct logged_access) accesses;
    VEC(uint32_t) offsets;
};

// Keeps what a scan needs, in place of running it.
static inline void access_log_add(struct access_log *log, const struct race_scan *scan)
{
    const struct access *access = scan->access;
    size_t count = access->shape == SCATTERED ? WARP_SIZE : 1;
    if (UNLIKELY(log->accesses.count == log->accesses.capacity || log->offsets.count + count > log->offsets.capacity)) {
        VEC_RESERVE(log->accesses, log->accesses.count + 1);
        VEC_RESERVE(log->offsets, log->offsets.count + count);
    }

    log->accesses.items[log->accesses.count] = (struct logged_access){
        .viewpoint = scan->viewpoint,
        .lanes = access->lanes,
        .size = access->size,
        .shape = access->shape,
        .record = scan->record,
        .start = scan->start,
        .first_offset = log->offsets.count,
    };
    log->accesses.count++;

    uint32_t *offsets = log->offsets.items + log->offsets.count;
    if (count == 1)
        offsets[0] = access->offsets[0];
    else
        memcpy(offsets, access->offsets, WARP_SIZE * sizeof *offsets);
    log->offsets.count += count;
}

static inline void access_log_clear(struct access_log *log)
{
    log->accesses.count = 0;
    log->offsets.count = 0;
}

// Scans the logged accesses in order. With an undo log, it gives false at the first that is in doubt. Without one, it
// records them all and gives true.
bool access_log_scan(const struct access_log *log, struct record_table *table, record_undo_log *undo);

struct access_log access_log_copy(const struct access_log *log);
void access_log_release(struct access_log *log);
