// Words the answer of the `origin` command for bytes that the stopped launch has not written. They are called `name`.
#pragma once

#include "base/text.h"
#include "device/writers.h"
#include "engine/memory_map.h"

void describe_writer(const struct process *process, const struct region *region, const struct memory_writer *writer,
                     const char *name, struct text *text);
// No writer has been recorded. The region is null if the bytes are not in device memory.
void describe_no_writer(const struct region *region, const char *name, struct text *text);
// The backend does not see all writes.
void describe_unknown_writer(const char *name, struct text *text);
// On a real GPU, it is known only that the stopped launch is not the writer.
void describe_unwritten_on_gpu(const char *name, struct text *text);
