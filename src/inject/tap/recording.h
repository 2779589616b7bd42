// While the run's history is kept, warpstep hears of each piece of work that is not held, before and after the driver
// is given it. It looks at memory each time, to learn what that work has changed.
#pragma once

#include "inject/tap/driver.h"

// Evaluates `call`, which gives the driver the work and gives a status. `work` points to a request that describes it,
// and `text` is as a tap_work has it, or null. A null stream is the legacy stream here.
#define RECORDED(work, text, stream, call) \
    ({ \
        struct recorded_work recorded_ = recording_begin(stream); \
        enum status recorded_status_ = (call); \
        if (recorded_.is_announced) \
            recording_end(recorded_, work, text, recorded_status_); \
        recorded_status_; \
    })

// For work whose effect cannot be described.
extern const struct request undescribed_work;

// Call this when the program has waited for the GPU. Work that warpstep gave up waiting for may have ended.
void recording_note_wait(void);

// warpstep numbers all of the run's launches, whether or not it sees them.
void count_unheld_launch(void);
uint64_t unheld_launch_count(void);

// Call this once for each of the program's calls that launches, copies or fills.
void count_submission(void);

// The rest is how the macro works.

struct recorded_work {
    bool is_announced;
    bool is_alone; // The connection's lock is held until the end.
    CUstream stream;
};

struct recorded_work recording_begin(CUstream stream);
void recording_end(struct recorded_work recorded, const struct request *work, const char *text, enum status status);
