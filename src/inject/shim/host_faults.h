// Host code that uses memory which it must not: a device pointer, or managed or pinned memory that work is still using.
// Device addresses are never mapped, and busy pages are guarded, so either one is a segmentation fault that the shim
// catches and reports.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/memory.h"

// Installs the handler, unless the program has one of its own.
void host_faults_catch(void);

// Acts on a reply. Without `keeps_guards` it lifts all the guards that there were. It then adds the new ones.
void guards_update(bool keeps_guards, const struct guard *added, size_t count);

// Reports it if a system call, which takes no faults, has used guarded bytes.
void guards_check_buffer(uint64_t start, uint64_t size, bool is_write);
