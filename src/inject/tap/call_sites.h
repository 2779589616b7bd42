// Notes where the program called from, quickly enough to do so at every launch.
#pragma once

#include "protocol/messages.h"

// Fills a zeroed origin. A thread that has Python frames gives only those. `subject` is anything that is the same each
// time that one place makes the call, such as the kernel's handle. The caller holds the tables' lock.
void call_site_record(uint64_t origin[ORIGIN_DEPTH], const void *subject);
