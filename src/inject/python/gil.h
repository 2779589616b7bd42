// Lets the answering thread have the GIL while its holder is held up by warpstep.
//
// An extension may launch with the GIL held, and another thread may then wait for one of this library's locks with it.
// Such a thread *lends* the GIL: it gives it up for the rest of its wait. It does so only while the GIL is wanted, so
// a program whose Python frames nobody looks into runs as it would have.
#pragma once

#include <pthread.h>

#include "inject/transport.h"

void gil_allow_lending(void);

// The GIL is wanted between these two.
void gil_begin_wanting(void);
void gil_end_wanting(void);

// Call this before receiving. In a thread that holds the GIL, it returns when there is something to receive.
void gil_lend_until_readable(const struct transport *transport);
// Takes the place of pthread_mutex_lock.
void gil_lend_until_locked(pthread_mutex_t *lock);
