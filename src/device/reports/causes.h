// Decides which findings have one cause. Only the user's own lines count, so neither an unrolled loop, a recursion nor
// the many paths through a library make more than one.
#pragma once

#include "device/reports/draft.h"

struct memory_object;
struct suspicion;

// Each member is a hash.
struct finding_cause {
    uint64_t lines; // The kind, the finding's line, and that of a race's other access.
    uint64_t calls; // All that, and the calls that lead to those lines.

    // What one compiled kernel was given: the object, and the callers of the function that launched it. Other instances
    // of a template are given other things for the same bug, so between them only `calls` counts.
    uint64_t data;
    uint64_t instance;

    // The thread that first meets it, or zero. One thread that goes wrong in several arrays at one line has one bug,
    // such as a missing guard.
    uint64_t occasion;

    // For each side of a race between threads, its calls and what it needs before the other side. Races that agree in
    // one of these are cured by one barrier or wait, as when a line reads two tiles too early. Otherwise they are zero.
    uint64_t cures[2];
};

// Notes which object the finding is about, unless an earlier call has.
void draft_note_object(struct draft *draft, const struct memory_object *object);

// Notes between which synchronisations the two sides of a race are.
void draft_note_race(struct draft *draft, const struct suspicion *race);

// Hashes a place's line and the user's own lines that lead to it.
uint64_t cause_of_place(const struct finding_place *place);

// The draft must have its message and all its places.
struct finding_cause cause_of_draft(const struct draft *draft);
