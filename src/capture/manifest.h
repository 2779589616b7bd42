// The JSON that describes a capture. It refers to each run of bytes by its offset and size in the data that follows.
#pragma once

#include "capture/capture.h"

typedef VEC(struct bytes) blob_list;

// The caller frees the text, and writes the blobs after it in their order.
char *manifest_create(const struct capture *capture, blob_list *blobs);

// The capture's runs of bytes point into `data`.
MUST_CHECK struct error *manifest_read(struct bytes text, struct bytes data, struct capture *capture);
