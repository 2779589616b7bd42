// Notes where the program called from, quickly enough to do so at every launch.
#pragma once

#include "protocol/messages.h"

// Gives an origin that lasts as long as the process, or null if the call has been made from too many places. A thread
// that has Python frames gives only those. `subject` is anything that is the same each time that one place makes the
// call, such as the kernel's handle. The caller holds the tables' lock.
const uint64_t *call_site_origin(const void *subject);
