// Finds last writes from where the session is, without moving it. device/timeline/writes.h describes the answers.
//
// The session's own launch is searched through its own history, and the entries before it through the timeline. If no
// timeline is kept, what the own launch has not written is WRITE_UNKNOWN, and need_timeline says why.
//
// A search may replay the own launch and come back. The focus and the selected frame stay, but a `struct thread` or a
// pointer to a stack frame from before it must not be used afterwards. It obeys the debugger's `interrupt`, which the
// caller clears first.
#pragma once

#include "base/text.h"
#include "debugger/stop.h"
#include "device/timeline/writes.h"

struct debugger;
struct type;

// It must be closed before the session moves. What its answers point to lasts until then.
struct write_finder;

// There must be a run.
struct write_finder *write_finder_open(struct debugger *debugger);
// It takes null too.
void write_finder_close(struct write_finder *finder);

// Where the session is. In a launch with no timeline, the entry is NO_ENTRY, which always means the own launch.
struct run_time debugger_run_time(const struct debugger *debugger);

// Finds the last write of each of `count` ranges of `size` bytes, before a time that is no later than the session's. At
// the session's own time, and from a host frame, an address may also be that of a host buffer that a copy has filled.
MUST_CHECK struct error *write_finder_find(struct write_finder *finder, struct run_time before,
                                           const uint64_t *addresses, size_t count, uint64_t size,
                                           struct last_write *writes);

// For a WRITE_BY_THREAD, gives the innermost line of the user's own code that led to it, or else the innermost line.
struct source_position write_position(const struct debugger *debugger, const struct last_write *write);

// Says where an object of the selected host or Python frame is. It may be on the device or in the host's own memory.
MUST_CHECK struct error *locate_from_host(struct debugger *debugger, const char *expression, struct arena *arena,
                                          uint64_t *address, const struct type **type);

// Says what last changed some global bytes that the own launch's history has no write of, without following copies.
// They are called `name`. `history_is_whole` is as for device_describe_last_write.
void describe_earlier_write(struct debugger *debugger, uint64_t address, uint64_t size, const char *name,
                            bool history_is_whole, struct text *text);
