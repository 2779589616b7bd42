// Makes the timeline of a run on a real GPU (device/timeline/recording.h), while the user wants one.
//
// The GPU does not say what its work writes. So each piece runs *alone*, between two updates of the replicas
// (replicas.h). What the second update finds is that work's doing. What the first finds is the host's, in memory that
// the host can write, and otherwise that of work which the tap does not see.
//
// Work may be waiting for what the program has yet to do, so it is waited for only a while (work_waits.h).
// The timeline is then *behind*. Launches still get entries, which cannot be entered, and once the GPU is idle again
// one entry gets all that has changed meanwhile.
#pragma once

#include "device/real/caveats.h"
#include "device/real/replicas.h"
#include "device/real/work_waits.h"

struct client;
struct device_copy;

struct gpu_recorder {
    struct replicas replicas;
    unsigned context; // That of the thread whose request is being served.

    bool has_begun;         // Some work has been seen since the timeline began.
    bool has_caught_up;     // The replicas have been filled since then.
    const char *why_behind; // Null unless the timeline is. It completes "because ...".
    struct work_waits waits;

    uint64_t counted_launches; // How many of the tap's unheld launches the engine's count has taken in.
    struct name_map reasons;   // The texts that entries point to, which are in the arena.
    struct arena arena;
};

// Call this when the process's timeline may have ended.
void recorder_follow_timeline(struct real_gpu *real);
void recorder_forget_context(struct real_gpu *real, unsigned context);
void recorder_release(struct gpu_recorder *recorder);

// These serve the tap's requests of the same names.
void recorder_serve_work_coming(struct real_gpu *real, struct client *client);
void recorder_serve_work_submitted(struct real_gpu *real, struct client *client);
void recorder_serve_waited(struct real_gpu *real, struct client *client);

// The hold has begun, and its launch is about to be submitted.
void recorder_begin_hold(struct real_gpu *real, unsigned context);
// One of its grids has been destroyed, and all that the engine changed has been written back.
void recorder_end_grid(struct real_gpu *real, struct rerun_caveats caveats);
// A copy that a kernel asked for has just been started.
void recorder_note_child_copy(struct real_gpu *real, struct device_copy copy);
// The user has just written to the region, while no launch was held.
void recorder_note_user_write(struct real_gpu *real, const struct region *region, uint64_t address, const void *bytes,
                              size_t size);
