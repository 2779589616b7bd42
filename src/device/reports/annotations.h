// Words what goes against the program's annotations of its memory, and the annotations that are wrong themselves.
#pragma once

#include "device/reports/draft.h"
#include "engine/annotations.h"
#include "protocol/messages.h"

enum annotation_problem {
    ANNOTATION_OF_NOTHING, // Nothing of the kind that it needs starts at the address.
    ANNOTATION_OUTSIDE,    // It does not fit in `other` or, if that is null, in its allocation.
    ANNOTATION_OVERLAPS,   // It shares a byte with `other`.
    ANNOTATION_OF_NO_SET,  // Its handle names no set of permissions.
};

struct bad_annotation {
    enum annotation_problem problem;
    const char *deed; // What the program does, as in "registers a region".
    uint64_t start, size;
    const struct annotated_range *other;
};

// Annotations of the host's own memory are not warpstep's concern, and get no finding.
void report_bad_annotation(struct process *process, const uint64_t *origin, struct bad_annotation bad);

void report_transfer_outside_region(struct process *process, const struct request *request, enum access_kind kind,
                                    uint64_t address, uint64_t size);

// Reports the regions of a GPU's pools that are still registered. `gpu` may be EVERY_GPU.
void report_leaked_regions(struct process *process, int gpu);

// Says which permission a FAULT_FORBIDDEN lacks, as in ", which this launch may only read, as set at a.cu:8".
void add_missing_permission(struct draft *draft, const struct fault *fault);
