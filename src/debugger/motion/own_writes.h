// Searches the history of the session's own launch for writes, and leaves the session where it was.
#pragma once

#include "debugger/motion/bookmark.h"
#include "device/timeline/write_catcher.h"

struct debugger;

struct own_search {
    struct debugger *debugger;
    struct write_catcher catcher;
    VEC(struct bookmark) segment_ends; // Of the earlier segments that have been searched, on a real GPU.
};

// Answers for the catcher's targets that the launch has written before the time, and takes those out of the catcher.
MUST_CHECK struct error *search_own_launch(struct own_search *search, uint64_t time);

// Reads global memory as it was where the launch's history starts, and gives how many bytes it could.
size_t read_at_history_start(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
