// The host memory that graphs' copies use. A node keeps only an address, so the memory must last until each launch.
//
// While checking, each such buffer is *watched* from when its node is given the address. A buffer that has ended stays
// so, whatever is put at its address afterwards. Only the latest buffers are watched.
#pragma once

#include <stdbool.h>

#include "protocol/host_memory.h"

struct work_item;

// Call this when a node is given its work. It does nothing unless that is a copy.
void host_buffers_watch(struct work_item *work);

// Call this on a node's work just before it is submitted. A buffer that has ended is reported and, as for any bad
// access, the copy then reads zeros or writes nowhere.
void host_buffers_check(struct work_item *work);

// These two take no lock, since every free calls them. The first only saves calls of the second.
bool host_buffers_may_lie_from(uint64_t address);
void host_buffers_note_end(uint64_t start, uint64_t size, enum memory_end how);
