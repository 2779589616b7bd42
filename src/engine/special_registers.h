// Looking at the special registers, such as %laneid and %smid. Reading one gives what an instruction would, and changes
// nothing. %tid and the other coordinates are in threads.h.
#pragma once

#include "base/memory.h"

struct warp;

struct special_source {
    const char *name; // With its %. It is static.
    uint8_t number;
    uint8_t bits;
    bool has_axes; // It has an x, a y and a z, and `axis` chooses one.
    uint8_t axis;
};

// The name has its %, but no axis.
bool special_source_find(const char *name, struct special_source *source);

uint64_t special_source_read(struct special_source source, const struct warp *warp, unsigned lane);
