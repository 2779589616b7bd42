// The rules that CUDA's batches of copies, prefetches and discards share.
#pragma once

#include "cuda/status.h"
#include "cuda/streams.h"

// A batch cannot go into the legacy stream, and cannot be captured.
enum status batch_check_stream(CUstream handle);

// A batch's operations are divided into runs, which each have their own settings.
struct batch_runs {
    const size_t *firsts; // The index of each run's first operation.
    size_t count;
};

enum status batch_check_runs(struct batch_runs runs, size_t operation_count);

// The index after the run's last operation.
size_t batch_run_end(struct batch_runs runs, size_t run, size_t operation_count);
