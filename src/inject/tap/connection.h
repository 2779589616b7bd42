// The tap's connection to warpstep, which all of the program's threads share, and the file that both sides map.
//
// The connection opens at first use. Without warpstep, as in a forked child or a process that outlives it, the shared
// header is all zeros, and every call passes through to the driver.
#pragma once

#include "inject/link.h"
#include "inject/tap/commands.h"

struct tap_shared_header *shared_header(void);

// The part of the shared file at one of the TAP_..._AT offsets.
void *shared_area(size_t offset);

// The connection's lock is held for a request and all that leads up to it, so it is held while a launch is. It is
// recursive, and is taken before the tables' lock.
void connection_lock(void);
void connection_unlock(bool *unused);
#define CONNECTION_LOCKED \
    __attribute__((cleanup(connection_unlock), unused)) bool connection_locked = (connection_lock(), true)

bool connection_is_busy(void);

// Returns once no other thread is in a request.
void connection_wait_until_free(void);

// Sends the queued notifications and the request, carries out commands, and gives the reply. The caller holds the
// connection's lock. `context` and `reply_payload` may be null, and the caller frees `*reply_payload`.
struct reply connection_ask(struct request request, const void *payload, struct request_context *context,
                            void **reply_payload);

// Queues the notification, which usually goes with the next request.
void connection_notify(struct tap_notification notification);
// The same, for memory that is about to go. This waits for any request, which may be using the memory, and no later one
// can reach warpstep before the notification does.
void connection_notify_of_loss(struct tap_notification notification);
