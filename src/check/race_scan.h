// A *scan* takes one access of a warp through a table of records. It compares the access with the records of the bytes
// that it touches, reports those that it races with, and leaves its own.
//
// An access can also be logged, and scanned later (access_log.h).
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
