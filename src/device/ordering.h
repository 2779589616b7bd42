// The order of work across streams.
//
// There is no queue for each stream. All work lies in one queue in the order of submission, and leaves it only when it
// is done. So a piece of work may run as soon as the queue holds nothing earlier that it must follow. CUDA's rules say
// that, within one process and one GPU, work follows:
//
//   - earlier work in its own stream;
//   - if it is in the legacy default stream, earlier work in every blocking stream;
//   - if it is in a blocking stream, earlier work in the legacy default stream;
//   - if it is in no stream, as cudaDeviceSynchronize and cudaFree are, earlier work in every stream.
//
// A copy between two GPUs that is not Async counts as being in the legacy default stream of both.
//
// A wait for an event also follows the work that records that event, which may be on another GPU. If the host is the
// one that waits, the wait is in no stream and follows only that work. Nothing follows work that is in no stream,
// because only its own host thread waits for it.
//
// Chains need no rule of their own. A wait stays in the queue until its event is recorded, and so holds up what follows
// it in its stream.
//
// The device usually runs work at once, in the order of submission, which hides races between streams. stream_order.h
// keeps the order that a GPU would, by these same rules.
#pragma once

#include "device/work.h"

// The work need not be in the queue. If it is not, it counts as coming after all that is.
bool work_is_blocked(const struct work_queue *queue, const struct work *work);
