// Both APIs: batches of copies. A batch's copies are submitted one by one, so those before a bad one still happen, as
// they do on a GPU.
#include "cuda/batches.h"
#include "inject/shim/batches.h"
#include "inject/shim/calls.h"
#include "inject/shim/handles.h"
#include "inject/shim/textures.h"
#include "inject/shim/transfers.h"

// CUDA 12's forms also say which copy has failed. This is what they say if none is to blame.
#define NO_COPY SIZE_MAX

static enum status submit_copy(struct copy_request copy, CUmemcpySrcAccessOrder order, CUstream stream)
{
    REQUIRE(order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY, INVALID_VALUE);
    REQUIRE(copy.width && copy.height && copy.depth, INVALID_VALUE);

    // The program may change such a source as soon as the call has returned.
    enum waiting waiting = order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL ? WAIT_UNTIL_DONE : WAIT_NEVER;
    return copy_memory(copy, cudaMemcpyDefault, stream, waiting);
}

static void blame(size_t *failed, size_t index)
{
    if (failed)
        *failed = index;
}

#define FLAT_PARAMETERS \
    void *const *to, const void *const *from, const size_t *sizes, size_t count, const CUmemcpyAttributes *attributes, \
        const size_t *firsts, size_t run_count
#define FLAT_ARGUMENTS to, from, sizes, count, attributes, firsts, run_count

BOTH_APIS_AS(copy_batch_12, cudaMemcpyBatchAsync, 0, 13, cuMemcpyBatchAsync,
             (FLAT_PARAMETERS, size_t *failed, CUstream stream), (FLAT_ARGUMENTS, failed, stream))
{
    struct batch_runs runs = {firsts, run_count};
    blame(failed, NO_COPY);
    REQUIRE(to && from && sizes && attributes, INVALID_VALUE);
    CHECK(batch_check_runs(runs, count));
    CHECK(batch_check_stream(stream));

    for (size_t run = 0; run < run_count; run++) {
        for (size_t i = firsts[run]; i < batch_run_end(runs, run, count); i++) {
            blame(failed, i);
            CHECK(submit_copy(flat_copy(to[i], from[i], sizes[i]), attributes[run].srcAccessOrder, stream));
        }
    }
    blame(failed, NO_COPY);
    return SUCCESS;
}
DRIVER_ALIAS(cuMemcpyBatchAsync_ptsz, cuMemcpyBatchAsync);

BOTH_APIS_AS(copy_batch, cudaMemcpyBatchAsync, 13, 0, cuMemcpyBatchAsync_v2, (FLAT_PARAMETERS, CUstream stream),
             (FLAT_ARGUMENTS, stream))
{
    return do_copy_batch_12(FLAT_ARGUMENTS, NULL, stream);
}
DRIVER_ALIAS(cuMemcpyBatchAsync_v2_ptsz, cuMemcpyBatchAsync_v2);

BOTH_APIS(cudaMemcpyWithAttributesAsync, cuMemcpyWithAttributesAsync,
          (void *to, const void *from, size_t size, const CUmemcpyAttributes *attributes, CUstream stream),
          (to, from, size, attributes, stream))
{
    REQUIRE(attributes, INVALID_VALUE);
    return submit_copy(flat_copy(to, from, size), attributes->srcAccessOrder, stream);
}
DRIVER_ALIAS(cuMemcpyWithAttributesAsync_ptsz, cuMemcpyWithAttributesAsync);

// An element is a texel if an array takes part, and otherwise a byte. `size` is zero until an array has set it.
static enum status note_element_size(const CUmemcpy3DOperand *operand, size_t *size)
{
    if (operand->type != CU_MEMCPY_OPERAND_TYPE_ARRAY)
        return SUCCESS;

    const struct shim_array *array = (const struct shim_array *)operand->op.array.array;
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    REQUIRE(!*size || *size == array->texel_size, INVALID_VALUE);
    *size = array->texel_size;
    return SUCCESS;
}

static enum status read_operand(const CUmemcpy3DOperand *operand, size_t element_size, const struct copy_request *copy,
                                struct copy_side *side)
{
    if (operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
        cudaPos at = operand->op.array.offset;
        at.x *= element_size;
        return array_side((const struct shim_array *)operand->op.array.array, at, copy, side);
    }

    REQUIRE(operand->type == CU_MEMCPY_OPERAND_TYPE_POINTER, INVALID_VALUE);
    size_t pitch = operand->op.ptr.rowLength ? operand->op.ptr.rowLength * element_size : copy->width;
    size_t rows = operand->op.ptr.layerHeight ? operand->op.ptr.layerHeight : copy->height;
    REQUIRE(pitch >= copy->width && rows >= copy->height, INVALID_VALUE);

    *side = (struct copy_side){.address = operand->op.ptr.ptr, .pitch = pitch, .slice_pitch = pitch * rows};
    return SUCCESS;
}

BOTH_APIS(cudaMemcpy3DWithAttributesAsync, cuMemcpy3DWithAttributesAsync,
          (const CUDA_MEMCPY3D_BATCH_OP *operation, uint64_t flags, CUstream stream), (operation, flags, stream))
{
    size_t element_size = 0;
    REQUIRE(operation && !flags, INVALID_VALUE);
    CHECK(note_element_size(&operation->src, &element_size));
    CHECK(note_element_size(&operation->dst, &element_size));
    element_size = MAX(element_size, 1);

    cudaExtent extent = operation->extent;
    struct copy_request copy = {.width = extent.width * element_size, .height = extent.height, .depth = extent.depth};
    CHECK(read_operand(&operation->src, element_size, &copy, &copy.from));
    CHECK(read_operand(&operation->dst, element_size, &copy, &copy.to));
    return submit_copy(copy, operation->srcAccessOrder, stream);
}
DRIVER_ALIAS(cuMemcpy3DWithAttributesAsync_ptsz, cuMemcpy3DWithAttributesAsync);

BOTH_APIS_AS(copy_volume_batch_12, cudaMemcpy3DBatchAsync, 0, 13, cuMemcpy3DBatchAsync,
             (size_t count, const CUDA_MEMCPY3D_BATCH_OP *operations, size_t *failed, uint64_t flags, CUstream stream),
             (count, operations, failed, flags, stream))
{
    blame(failed, NO_COPY);
    REQUIRE(count && operations && !flags, INVALID_VALUE);
    CHECK(batch_check_stream(stream));

    for (size_t i = 0; i < count; i++) {
        blame(failed, i);
        CHECK(do_cudaMemcpy3DWithAttributesAsync(&operations[i], flags, stream));
    }
    blame(failed, NO_COPY);
    return SUCCESS;
}
DRIVER_ALIAS(cuMemcpy3DBatchAsync_ptsz, cuMemcpy3DBatchAsync);

BOTH_APIS_AS(copy_volume_batch, cudaMemcpy3DBatchAsync, 13, 0, cuMemcpy3DBatchAsync_v2,
             (size_t count, const CUDA_MEMCPY3D_BATCH_OP *operations, uint64_t flags, CUstream stream),
             (count, operations, flags, stream))
{
    return do_copy_volume_batch_12(count, operations, NULL, flags, stream);
}
DRIVER_ALIAS(cuMemcpy3DBatchAsync_v2_ptsz, cuMemcpy3DBatchAsync_v2);
