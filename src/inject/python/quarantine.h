// Keeps the memory of freed tensors from being used again at once, so that a stale pointer lands in no new tensor.
//
// A free is never put off, since a library does much else at that moment. When its allocator then hands out a block
// that overlaps a freed tensor, the hook *holds* that block, and asks for another. A held block has a *ticket*, and the
// hook gives it back to the allocator once that has expired. Tickets count up, and expire oldest first.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "inject/export.h"

void quarantine_add_block(uint64_t address, size_t size);

// Gives a ticket if this block is to be held, and zero if it may be used.
EXPORT uint64_t warpstep_quarantine_hold(uint64_t address, size_t size);

// The tickets up to this one have expired.
EXPORT uint64_t warpstep_quarantine_last_expired(void);

// Makes every ticket expire.
EXPORT void warpstep_quarantine_empty(void);
