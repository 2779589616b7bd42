// Tells warpstep which GPUs' kernels may use each allocation of device memory, for the checks.
//
// Ordinary memory is open to its own GPU and to those that have enabled peer access to that. A pool and a mapping have
// settings of their own instead, which peer access does not change.
#pragma once

#include <stdint.h>

struct shim_pool;

// Each of these is called after the change that it names.
void access_note_allocation(uint64_t address);
void access_note_peer_change(unsigned owner);
void access_note_pool_change(const struct shim_pool *pool);
