// The one lock that guards the tap's tables of contexts, modules, allocations, graphs and notifications.
//
// It is recursive, and is never held while waiting for warpstep or for the GPU. A thread that needs the connection's
// lock as well takes that one first.
#pragma once

#include <stdbool.h>

void tables_lock(void);
bool tables_try_lock(void);
void tables_unlock(void);

// A forked child calls this, since the thread that held the lock does not exist there.
void tables_reset_lock(void);

static inline void tables_unlock_at_end_of_scope(bool *unused)
{
    tables_unlock();
}

// Holds the lock until the end of the scope.
#define TABLES_LOCKED \
    __attribute__((cleanup(tables_unlock_at_end_of_scope), unused)) bool tables_locked = (tables_lock(), true)
