// Writes the held launch's scout and has the driver compile it. Its text is written again whenever the breakpoints may
// have changed, and compiled again only if that text has.
#pragma once

#include "device/real/records.h"

struct real_gpu;
struct scout_pass;

// The error completes "because ...". Before it compiles a large scout for a pass that is not a rerun, it only raises a
// notice, and must be called again once the user has heard that.
MUST_CHECK struct error *scout_load(struct real_gpu *real, const struct scout_pass *pass);

static inline bool scout_is_loaded(const struct kernel_record *record)
{
    return record->loaded.text_hash != 0;
}
