// Checks operations on words, and turns each into a request.
#include "inject/shim/word_operations.h"

#include "inject/shim/connection.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"

enum { LARGEST_BATCH = 255 };

static bool is_wait(CUstreamBatchMemOpType type)
{
    return type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

static uint32_t word_size(CUstreamBatchMemOpType type)
{
    bool is_wide = type == CU_STREAM_MEM_OP_WAIT_VALUE_64 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64;
    return is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

static enum status check_operation(const CUstreamBatchMemOpParams *operation)
{
    CUstreamBatchMemOpType type = operation->operation;
    REQUIRE(type >= CU_STREAM_MEM_OP_WAIT_VALUE_32 && type <= CU_STREAM_MEM_OP_BARRIER, INVALID_VALUE);
    REQUIRE(type != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, NOT_SUPPORTED);
    if (type == CU_STREAM_MEM_OP_BARRIER)
        return SUCCESS;

    unsigned flags = operation->waitValue.flags;
    if (is_wait(type))
        REQUIRE(!(flags & CU_STREAM_WAIT_VALUE_FLUSH), NOT_SUPPORTED);
    REQUIRE(is_wait(type) ? flags <= CU_STREAM_WAIT_VALUE_NOR : !flags, INVALID_VALUE);

    CUdeviceptr address = operation->waitValue.address;
    REQUIRE(address && address % word_size(type) == 0, INVALID_VALUE);
    return memory_locate((void *)(uintptr_t)address).kind == MEMORY_KIND_MANAGED ? INVALID_VALUE : SUCCESS;
}

static enum status run_operations(const struct shim_stream *stream, const struct work_item *work)
{
    static const enum word_test tests[] = {
        [CU_STREAM_WAIT_VALUE_GEQ] = WORD_HAS_REACHED,
        [CU_STREAM_WAIT_VALUE_EQ] = WORD_EQUALS,
        [CU_STREAM_WAIT_VALUE_AND] = WORD_SHARES_ONE,
        [CU_STREAM_WAIT_VALUE_NOR] = WORD_SHARES_ZERO,
    };

    const CUstreamBatchMemOpParams *operations = work->parameters;
    for (size_t i = 0; i < work->request.payload_size / sizeof *operations; i++) {
        // Every write is seen at once, so a barrier has nothing to do.
        CUstreamBatchMemOpType type = operations[i].operation;
        if (type == CU_STREAM_MEM_OP_BARRIER)
            continue;

        struct request request = work->request;
        request.kind = is_wait(type) ? REQUEST_AWAIT_WORD : REQUEST_WRITE_WORD;
        request.payload_size = 0;
        request.word = (struct word_request){.address = operations[i].waitValue.address,
                                             .value = operations[i].waitValue.value64,
                                             .size = word_size(type),
                                             .test = tests[operations[i].waitValue.flags]};
        CHECK(stream_exchange(stream, &request, NULL, NULL));
    }
    return SUCCESS;
}

enum status make_word_work(const CUstreamBatchMemOpParams *operations, unsigned count, struct work_item *work)
{
    static const struct work_routine writing = {CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, run_operations};
    static const struct work_routine waiting = {CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, run_operations, .may_block = true};
    REQUIRE(operations && count <= LARGEST_BATCH, INVALID_VALUE);

    const struct work_routine *routine = &writing;
    for (unsigned i = 0; i < count; i++) {
        CHECK(check_operation(&operations[i]));
        if (is_wait(operations[i].operation))
            routine = &waiting;
    }

    *work = routine_work(routine, operations, count * sizeof *operations);
    record_origin(&work->request);
    return SUCCESS;
}
