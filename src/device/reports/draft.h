// The files in this folder put what went wrong into the user's words. They decide nothing about how the program runs.
//
// A *draft* is a finding while it is being worded. Functions named add_... append to its message. Every draft ends in
// one call of draft_file, draft_announce or draft_discard.
#pragma once

#include "base/text.h"
#include "device/findings.h"
#include "engine/stop.h"
#include "ptx/module.h"

struct process;
struct request;
struct work;

struct draft {
    struct process *process;
    struct work *work;             // The launch that it is about, or null.
    struct thread thread;          // Its warp is null unless the launch is stopped there.
    const struct request *request; // What it is about if that is no launch, for the GPU and the graph. It may be null.
    struct finding finding;
    struct text message;
    size_t essential_length; // Of the message before its whereabouts, which differ from one launch to the next.

    // These are set by draft_note_object.
    uint64_t object;
    bool object_is_from_host;

    uint64_t own_interval, other_interval; // These are set by draft_note_race.
};

// These fill in the finding's place and frames. Whoever words the message may change its kind.
struct draft draft_on_device(struct work *work, struct thread thread, enum finding_kind kind);
struct draft draft_on_host(struct process *process, const uint64_t *origin, enum finding_kind kind);

// Puts the draft in the log, as finding_log_add does.
struct finding *draft_file(struct draft *draft, bool *is_news);
// Files it and counts it once. If it is news, device_run will report it.
void draft_announce(struct draft *draft);
void draft_discard(struct draft *draft);

// Gives a copy of the text that lasts as long as findings do.
const char *draft_keep_text(const struct draft *draft, const char *text);
// Records which kernel the finding is about.
void draft_set_kernel(struct draft *draft, const struct ptx_function *kernel);

// Relates another place to the finding, as far as that place is known, and adds " at FILE:LINE" if it has a file.
void add_related(struct draft *draft, const char *role, struct finding_place place);

// Gives the ending of a noun for this count.
static inline const char *plural_ending(uint64_t count)
{
    return count == 1 ? "" : "s";
}
