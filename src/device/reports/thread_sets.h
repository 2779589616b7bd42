// Words for a set of one block's threads, and for the calls that have brought them where they are.
#pragma once

#include "base/text.h"
#include "engine/threads.h"
#include "symbols/scope.h"

struct process;

enum { MOST_BLOCK_WARPS = 32 };

// A zeroed set is empty.
struct thread_set {
    uint32_t lanes[MOST_BLOCK_WARPS];
};

// Appends "thread 5" or "threads 0-31,64-95". A thread's number counts along x, then y, then z.
void add_thread_set(struct text *text, const struct thread_set *set);

// The lines of the user's code in a stack of calls, as in "ring.h:25, from gemm.cu:75".
struct line_chain {
    struct text text;
    unsigned length;
    const char *function; // The innermost, which is all that can be said of code without lines.
};

// Adds the lines of one call, with those that are inlined there. Calls are given innermost first.
void line_chain_add(struct line_chain *chain, struct scope scope);
// Releases the chain, and gives its text.
const char *line_chain_finish(struct line_chain *chain, struct arena *arena);

const char *describe_thread_lines(const struct process *process, struct thread thread, struct arena *arena);
