// One annotation while it is being served, and what the files that serve it share.
#pragma once

#include "device/clients.h"
#include "device/process.h"

struct annotation_call {
    struct process *process;
    struct annotation_map *map;
    struct annotation_request request;
    int thread;
    const uint64_t *origin; // It has been kept.
    struct cursor payload;
};

// What an annotation names by its start. Both are null if nothing starts there, and otherwise one is.
struct annotation_subject {
    struct annotated_range *range;
    struct region *allocation;
};

// Gives false at the end of the payload.
bool annotation_next_item(struct annotation_call *call, struct annotation_item *item);

// Files a finding if nothing starts there. `deed` says what the program did, as in "names".
struct annotation_subject annotation_find_subject(const struct annotation_call *call, uint64_t start, const char *deed);

// Makes a region's bytes from `old_size` on count as unwritten, if an allocator has handed it out.
void annotation_hand_out(const struct annotation_call *call, const struct annotated_range *region, uint64_t old_size);

// Serves the kinds from ANNOTATE_PERMISSIONS on, and gives the reply's handle.
uint64_t annotation_serve_permissions(struct annotation_call *call);
