// Finds host code that uses managed or pinned memory without waiting for the work that uses it.
//
// Here that work has always ended by the time that its call returns, which hides the bug. So the shim protects the
// work's pages until the program makes a call that may wait, and reports any fault on them. A protected range is a
// *guard*. Only a page that the work used all of is guarded, since a guard also fails any system call that is given the
// page.
#pragma once

#include "check/check.h"
#include "protocol/messages.h"

struct process;
struct work;

// A guard that is in force, with the latest work that it stands for.
struct kept_guard {
    struct guard guard;
    const char *kernel; // Its mangled name, or null for a copy.
    bool is_library_call;
    site_id site;
    const uint64_t *origin;
};

bool guards_wanted(const struct work *work);
// Guards what the work has touched. The new guards go to the shim with the work's reply.
void guards_add(struct work *work, const footprint *touches);

// Whether the guards stay after this request, because its call cannot have waited for any work.
bool guards_outlast(const struct request *request);
void guards_clear(struct process *process);

// Gives the guard that an access by the host has broken, or null.
const struct kept_guard *guards_find_broken(const struct process *process, uint64_t address, bool writes);
