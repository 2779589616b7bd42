// Checks a batch's stream and its runs.
#include "inject/shim/batches.h"

#include "inject/shim/require.h"
#include "inject/shim/streams.h"

enum status batch_check_stream(CUstream handle)
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->id != LEGACY_STREAM, INVALID_VALUE);
    REQUIRE(!stream->capture, CAPTURE_UNSUPPORTED);
    return SUCCESS;
}

size_t batch_run_end(struct batch_runs runs, size_t run, size_t operation_count)
{
    return run + 1 < runs.count ? runs.firsts[run + 1] : operation_count;
}

enum status batch_check_runs(struct batch_runs runs, size_t operation_count)
{
    REQUIRE(runs.firsts && runs.count && runs.count <= operation_count && runs.firsts[0] == 0, INVALID_VALUE);
    for (size_t run = 0; run < runs.count; run++)
        REQUIRE(runs.firsts[run] < batch_run_end(runs, run, operation_count), INVALID_VALUE);
    return SUCCESS;
}
