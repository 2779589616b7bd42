// Accesses that are kept to be scanned later. Only their viewpoints are known then, so such a scan cannot be sure of a
// race. It only says that it is in doubt.
#pragma once

#include "check/race_scan.h"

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

// Replaces the pointers in a bitwise copy with copies of its own.
void access_log_unshare(struct access_log *log);
void access_log_release(struct access_log *log);
