// cuBLAS's handles and their settings, and its calls that only copy.
#include "inject/shim/blas/jobs.h"
#include "inject/shim/connection.h"
#include "inject/shim/transfers.h"

BLAS(cublasCreate_v2, struct blas_handle **blas)
{
    REQUIRE(blas, CUBLAS_STATUS_INVALID_VALUE);
    *blas = handle_new(HANDLE_BLAS, sizeof **blas);
    return CUBLAS_STATUS_SUCCESS;
}
ENTRY_POINT(cublasLtCreate, cublasCreate_v2);

BLAS(cublasDestroy_v2, struct blas_handle *blas)
{
    REQUIRE_HANDLE(blas);
    handle_free(blas);

    // cuBLAS promises to wait for the GPU here.
    ask((struct request){.kind = REQUEST_WAIT_DEVICE, .stream = NO_STREAM, .waiting = WAIT_UNTIL_DONE}, NULL);
    return CUBLAS_STATUS_SUCCESS;
}
ENTRY_POINT(cublasLtDestroy, cublasDestroy_v2);

// `is_valid` is a condition on `value`.
#define SETTING(name, type, field, is_valid) \
    BLAS(cublasSet##name, struct blas_handle *blas, type value) \
    { \
        REQUIRE_HANDLE(blas); \
        REQUIRE(is_valid, CUBLAS_STATUS_INVALID_VALUE); \
        blas->field = value; \
        return CUBLAS_STATUS_SUCCESS; \
    } \
    BLAS(cublasGet##name, struct blas_handle *blas, __typeof__(type) *value) \
    { \
        REQUIRE_HANDLE(blas); \
        REQUIRE(value, CUBLAS_STATUS_INVALID_VALUE); \
        *value = blas->field; \
        return CUBLAS_STATUS_SUCCESS; \
    }

SETTING(Stream_v2, CUstream, stream, true)
SETTING(MathMode, int, math_mode, true)
SETTING(AtomicsMode, int, atomics_mode, true)
SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, (unsigned)value <= CUBLAS_POINTER_MODE_DEVICE)

BLAS(cublasSetWorkspace_v2, struct blas_handle *blas)
{
    return handle_is(HANDLE_BLAS, blas) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

#define MATRIX_COPY int rows, int columns, int size, const void *from, int from_stride, void *to, int to_stride

static cublasStatus_t copy_matrix(MATRIX_COPY, CUstream stream, enum waiting waiting)
{
    REQUIRE(rows >= 0 && size > 0 && from_stride > 0 && to_stride > 0, CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(columns >= 0, CUBLAS_STATUS_MAPPING_ERROR);

    size_t element = (size_t)size;
    struct copy_request copy = {.to = pitched_side(to, element * (size_t)to_stride),
                                .from = pitched_side(from, element * (size_t)from_stride),
                                .width = element * (size_t)rows,
                                .height = (size_t)columns,
                                .depth = 1};
    enum status status = copy_memory(copy, cudaMemcpyDefault, stream, waiting);
    return status == SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

BLAS(cublasSetMatrix, MATRIX_COPY)
{
    return copy_matrix(rows, columns, size, from, from_stride, to, to_stride, NULL, WAIT_UNTIL_DONE);
}
ENTRY_POINT(cublasGetMatrix, cublasSetMatrix);

BLAS(cublasSetMatrixAsync, MATRIX_COPY, CUstream stream)
{
    return copy_matrix(rows, columns, size, from, from_stride, to, to_stride, stream, WAIT_NEVER);
}
ENTRY_POINT(cublasGetMatrixAsync, cublasSetMatrixAsync);

BLAS(cublasSetVector, int count, int size, const void *from, int from_step, void *to, int to_step)
{
    return cublasSetMatrix(1, count, size, from, from_step, to, to_step);
}
ENTRY_POINT(cublasGetVector, cublasSetVector);

BLAS(cublasSetVectorAsync, int count, int size, const void *from, int from_step, void *to, int to_step, CUstream stream)
{
    return cublasSetMatrixAsync(1, count, size, from, from_step, to, to_step, stream);
}
ENTRY_POINT(cublasGetVectorAsync, cublasSetVectorAsync);
