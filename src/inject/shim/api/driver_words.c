// The driver API: streams that write words of memory, or wait for them.
#include "inject/shim/calls.h"
#include "inject/shim/streams.h"
#include "inject/shim/word_operations.h"

#define ALL_FORMS(name) \
    DRIVER_ALIAS(name##_ptsz, name); \
    DRIVER_ALIAS(name##_v2, name); \
    DRIVER_ALIAS(name##_v2_ptsz, name)

DRIVER_NO_CONTEXT(cuStreamBatchMemOp,
                  (CUstream stream, unsigned count, const CUstreamBatchMemOpParams *operations, unsigned flags),
                  (stream, count, operations, flags))
{
    struct work_item work;
    REQUIRE(!flags, INVALID_VALUE);
    if (!count)
        return SUCCESS;

    CHECK(make_word_work(operations, count, &work));
    return stream_submit(stream, work);
}
ALL_FORMS(cuStreamBatchMemOp);

#define SINGLE_OPERATION(name, value_type, type) \
    DRIVER_NO_CONTEXT(name, (CUstream stream, CUdeviceptr address, value_type value, unsigned flags), \
                      (stream, address, value, flags)) \
    { \
        CUstreamBatchMemOpParams operation = {.waitValue = {type, address, value, flags}}; \
        return do_cuStreamBatchMemOp(stream, 1, &operation, 0); \
    } \
    ALL_FORMS(name)

SINGLE_OPERATION(cuStreamWaitValue32, uint32_t, CU_STREAM_MEM_OP_WAIT_VALUE_32);
SINGLE_OPERATION(cuStreamWaitValue64, uint64_t, CU_STREAM_MEM_OP_WAIT_VALUE_64);
SINGLE_OPERATION(cuStreamWriteValue32, uint32_t, CU_STREAM_MEM_OP_WRITE_VALUE_32);
SINGLE_OPERATION(cuStreamWriteValue64, uint64_t, CU_STREAM_MEM_OP_WRITE_VALUE_64);
