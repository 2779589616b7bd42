// Puts into words what the search for a value's last write has found (device/timeline/writes.h).
#pragma once

#include "base/text.h"
#include "device/timeline/writes.h"

// Tells the whole trail of the bytes that are called `name`, latest first, with a sentence on each line.
void describe_write(struct device *device, const struct last_write *write, const char *name, struct text *text);
// Tells only of the last thing that wrote those very bytes, which may be a copy, in one line. It is for a session that
// is in the past.
void describe_latest_write(struct device *device, const struct last_write *write, const char *name, struct text *text);

// Names the writer, to complete "written by ...", as in "a memset at a.cu:20" or "nothing".
void describe_write_briefly(struct device *device, const struct last_write *write, struct text *text);
// Names an entry of the timeline with its host line, as in "a copy to the host at a.cu:31".
void describe_entry_briefly(struct device *device, size_t entry, struct text *text);
