// Sends annotations to warpstep, and the transfers that they may bear on.
#include "inject/tap/annotations.h"

#include <stdatomic.h>

#include "inject/annotations.h"
#include "inject/tap/connection.h"
#include "inject/tap/driver.h"

static atomic_bool has_pools;

static struct reply ask_from_here(struct request request, const void *payload)
{
    record_caller(request.origin);

    CONNECTION_LOCKED;
    return connection_ask(request, payload, NULL, NULL);
}

uint64_t annotation_send(struct annotation_request annotation, const void *items, size_t size)
{
    if (!shared_header()->watching)
        return NO_ANNOTATION;
    if (annotation.kind == ANNOTATE_POOL)
        annotations_note_pool();

    struct request request = {.kind = REQUEST_ANNOTATE, .payload_size = size, .annotation = annotation};
    struct reply reply = ask_from_here(request, items);
    return reply.status == SUCCESS ? reply.handle : NO_ANNOTATION;
}

void annotations_note_pool(void)
{
    has_pools = true;
}

void annotations_check_transfer(const struct request *work)
{
    if (has_pools)
        ask_from_here(*work, NULL);
}
