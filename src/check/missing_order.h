// Describes the other side of a race: who made the access, and what would have ordered it.
#pragma once

#include "check/check.h"
#include "check/records.h"
#include "engine/warp_state.h"

// `warp` is any of the launch's warps.
struct witness witness_of(const struct warp *warp, access_record record);

// Works out why an access does not happen before the warp's next one.
struct missing_order missing_order_after(const struct warp *warp, access_record old);

// The same, for a write that does, but that no proxy fence has made visible to the warp's asynchronous operation.
struct missing_order missing_proxy_fence(const struct warp *warp, unsigned lane, access_record old, bool is_global);
