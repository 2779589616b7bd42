// Sends annotations to the virtual GPU.
#include "inject/annotations.h"

#include "inject/shim/connection.h"

uint64_t annotation_send(struct annotation_request annotation, const void *items, size_t size)
{
    if (!session()->checking)
        return NO_ANNOTATION;

    struct request request = {.kind = REQUEST_ANNOTATE, .payload_size = size, .annotation = annotation};
    record_origin(&request);

    struct reply reply;
    return exchange(&request, items, &reply, NULL) == SUCCESS ? reply.handle : NO_ANNOTATION;
}
