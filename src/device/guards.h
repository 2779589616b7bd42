// Finds host code that uses managed or pinned memory without waiting for the work that uses it.
//
// Here that work has always ended by the time that its call returns, which hides the bug. So the shim protects the
// bytes that the work used until the program may have waited for it, and reports any use of them. A protected range is
// a *guard*.
#pragma once

#include "check/check.h"
#include "protocol/messages.h"

struct process;
struct work;

// A guard that is in force, with the latest work that it stands for.
struct kept_guard {
    struct guard guard;
    bool is_sent; // The shim has it.

    uint64_t serial;
    const char *kernel; // Its mangled name, or null for a copy.
    bool is_library_call;
    site_id site;
    const uint64_t *origin;
};

typedef VEC(struct guard) guard_list;

bool guards_wanted(const struct work *work);
// Guards what the work has touched. The new guards go to the shim with the next reply to work.
void guards_add(struct work *work, const footprint *touches);

// Lifts the guards that a request's call ends. If the request is work, this also gives the guards that its reply must
// carry. The result is the reply's `keeps_guards`.
bool guards_review(struct process *process, const struct request *request, guard_list *news);

// Gives the guard that an access by the host has broken, or null.
const struct kept_guard *guards_find_broken(const struct process *process, uint64_t address, bool writes);
