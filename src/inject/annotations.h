// How code in the program tells warpstep about an allocator's pools. The shim and the tap each define this function.
#pragma once

#include <stddef.h>

#include "protocol/annotations.h"

// `items` is the request's payload. This gives the reply's handle, or NO_ANNOTATION if warpstep is not listening.
uint64_t annotation_send(struct annotation_request annotation, const void *items, size_t size);
