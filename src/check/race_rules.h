// Judges one lane of a scan's access against one earlier record, where the viewpoint alone does not settle it.
#pragma once

#include "check/race_scan.h"

// Whether the lane comes after the record, by all that its warp knows. The scan must have a warp.
bool scan_follows(const struct race_scan *scan, unsigned lane, access_record old);

// Whether two unordered accesses are writes of one value, whose order does not matter.
bool scan_writes_agree(const struct race_scan *scan, unsigned lane, access_record old);

// Reports a race, or puts the scan of a logged access in doubt.
void scan_report(struct race_scan *scan, unsigned lane, access_record old);

// The access is an asynchronous one that comes after a thread's write. It sees that write only after a proxy fence.
void scan_check_proxy(struct race_scan *scan, unsigned lane, access_record old);
