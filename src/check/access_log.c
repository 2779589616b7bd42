// Scans, copies and frees a log of accesses.
#include "check/access_log.h"

bool access_log_scan(const struct access_log *log, struct record_table *table, record_undo_log *undo)
{
    VEC_EACH(logged, log->accesses) {
        struct access access = {
            .offsets = log->offsets.items + logged->first_offset,
            .shape = logged->shape,
            .lanes = logged->lanes,
            .size = logged->size,
        };

        struct race_scan scan = {
            .table = table,
            .start = logged->start,
            .access = &access,
            .record = logged->record,
            .viewpoint = logged->viewpoint,
            .undo = undo,
        };

        if (logged->settled)
            race_scan_settle(&scan, logged->settled);
        else
            race_scan_run(&scan);
        if (scan.in_doubt && undo)
            return false;
    }
    return true;
}

void access_log_unshare(struct access_log *log)
{
    VEC_UNSHARE(log->accesses);
    VEC_UNSHARE(log->offsets);
}

void access_log_release(struct access_log *log)
{
    VEC_FREE(log->accesses);
    VEC_FREE(log->offsets);
}
