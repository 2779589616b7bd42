// Host code that uses memory which it must not: a device pointer, or managed or pinned memory that work is still using.
// Device addresses are never mapped, and busy pages are guarded, so either one is a segmentation fault that the shim
// catches and reports.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/memory.h"

// Installs the handler, unless the program has one of its own.
void host_faults_catch(void);

// Acts on a reply. With `keeps_guards` it adds the new guards, and without it lifts all.
void guards_update(bool keeps_guards, const struct guard *added, size_t count);
