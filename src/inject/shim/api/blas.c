// The cuBLAS calls that people check their kernels against, done on the CPU by OpenBLAS. Each waits for its stream and
// then works on device memory directly.
#include <dlfcn.h>

#include "inject/shim/api/blas_operands.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"
#include "inject/shim/transfers.h"

// These are CBLAS's values.
enum { COLUMN_MAJOR = 102, NOT_TRANSPOSED = 111, TRANSPOSED = 112 };

struct blas_handle {
    CUstream stream;
    int math_mode;
    int scalars_on_device;
};

// Defines a call. cuBLAS has statuses of its own, and a failure is not reported to the checks.
#define BLAS(name, ...) \
    static cublasStatus_t name(__VA_ARGS__); \
    ENTRY_POINT(name, name); \
    static cublasStatus_t name(__VA_ARGS__)

#define REQUIRE_HANDLE(blas) REQUIRE(handle_is(HANDLE_BLAS, blas), CUBLAS_STATUS_NOT_INITIALIZED)

static void *openblas_function(const char *name)
{
    static void *library;
    SHIM_LOCKED;
    if (!library)
        library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);

    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        refuse("%s needs OpenBLAS to run without a GPU; install it (on Debian and Ubuntu: apt install libopenblas0)",
               current_call->name);
    return function;
}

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
    return CUBLAS_STATUS_SUCCESS;
}
ENTRY_POINT(cublasLtDestroy, cublasDestroy_v2);

#define SETTING(name, type, field) \
    BLAS(cublasSet##name, struct blas_handle *blas, type value) \
    { \
        REQUIRE_HANDLE(blas); \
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

SETTING(Stream_v2, CUstream, stream)
SETTING(MathMode, int, math_mode)
SETTING(PointerMode_v2, int, scalars_on_device)

// These only tune speed.
BLAS(cublasSetWorkspace_v2, struct blas_handle *blas)
{
    return handle_is(HANDLE_BLAS, blas) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}
ENTRY_POINT(cublasSetAtomicsMode, cublasSetWorkspace_v2);

BLAS(cublasSetMatrix, int rows, int columns, int size, const void *from, int from_stride, void *to, int to_stride)
{
    REQUIRE(rows >= 0 && columns >= 0 && size > 0 && from_stride > 0 && to_stride > 0, CUBLAS_STATUS_INVALID_VALUE);
    size_t element = (size_t)size;
    struct copy_request copy = {.to = pitched_side(to, element * (size_t)to_stride),
                                .from = pitched_side(from, element * (size_t)from_stride),
                                .width = element * (size_t)rows,
                                .height = (size_t)columns,
                                .depth = 1};
    enum status status = copy_memory(copy, cudaMemcpyDefault, NULL, WAIT_UNTIL_DONE);
    return status == SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}
ENTRY_POINT(cublasGetMatrix, cublasSetMatrix);

BLAS(cublasSetVector, int count, int size, const void *from, int from_step, void *to, int to_step)
{
    return cublasSetMatrix(1, count, size, from, from_step, to, to_step);
}
ENTRY_POINT(cublasGetVector, cublasSetVector);

static cublasStatus_t wait_for_stream(const struct blas_handle *blas)
{
    struct shim_stream *stream;
    REQUIRE_HANDLE(blas);
    if (stream_find(blas->stream, &stream) == SUCCESS && stream->capture)
        refuse("%s cannot be captured into a graph without a GPU", current_call->name);

    enum status status = stream_wait(blas->stream, WAIT_UNTIL_DONE);
    return status == SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

// Every call that computes begins with this.
#define BEGIN(blas) \
    do { \
        cublasStatus_t status_ = wait_for_stream(blas); \
        REQUIRE(status_ == CUBLAS_STATUS_SUCCESS, status_); \
    } while (0)

static void *reach_scalar(const struct blas_handle *blas, const void *pointer, cudaDataType type)
{
    return blas->scalars_on_device ? reach_elements(pointer, 1, type) : (void *)pointer;
}

static double read_scalar(const struct blas_handle *blas, const void *pointer, cudaDataType type)
{
    return read_number(reach_scalar(blas, pointer, type), type);
}

static int cblas_transposition(bool transposed)
{
    return transposed ? TRANSPOSED : NOT_TRANSPOSED;
}

// C = alpha A B + beta C, where A is m by k and B is k by n.
struct matrix_product {
    int m, n, k;
    struct blas_matrix a, b, c;
};

#define GEMM_TYPE(real) \
    void (*)(int, int, int, int, int, int, real, const void *, int, const void *, int, real, void *, int)

static void multiply_batch(const struct matrix_product *product, double alpha, double beta, int batch)
{
    int m = product->m, n = product->n, k = product->k;
    struct matrix_view a = matrix_view_open(product->a, m, k, batch);
    struct matrix_view b = matrix_view_open(product->b, k, n, batch);
    struct matrix_view c = matrix_view_open(product->c, m, n, batch);

    int a_order = cblas_transposition(product->a.transposed);
    int b_order = cblas_transposition(product->b.transposed);
    if (product->c.type == CUDA_R_64F)
        ((GEMM_TYPE(double))openblas_function("cblas_dgemm"))(COLUMN_MAJOR, a_order, b_order, m, n, k, alpha,
                                                              a.elements, product->a.stride, b.elements,
                                                              product->b.stride, beta, c.elements, product->c.stride);
    else
        ((GEMM_TYPE(float))openblas_function("cblas_sgemm"))(
            COLUMN_MAJOR, a_order, b_order, m, n, k, (float)alpha, a.elements, product->a.stride, b.elements,
            product->b.stride, (float)beta, c.elements, product->c.stride);

    matrix_view_write_back(&c, product->c, m);
    matrix_view_close(&a);
    matrix_view_close(&b);
    matrix_view_close(&c);
}

static cublasStatus_t multiply(const struct blas_handle *blas, const struct matrix_product *product, const void *alpha,
                               const void *beta, cudaDataType scalar_type, int batches)
{
    int m = product->m, n = product->n, k = product->k;
    BEGIN(blas);
    REQUIRE(m >= 0 && n >= 0 && k >= 0 && batches >= 0 && alpha && beta, CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(matrix_stride_fits(product->a, m, k), CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(matrix_stride_fits(product->b, k, n), CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(matrix_stride_fits(product->c, m, n), CUBLAS_STATUS_INVALID_VALUE);

    bool mixes_with_double = (product->a.type == CUDA_R_64F) != (product->c.type == CUDA_R_64F);
    if (mixes_with_double || product->a.type != product->b.type)
        refuse("%s with these data types is not supported without a GPU", current_call->name);

    double alpha_value = read_scalar(blas, alpha, scalar_type);
    double beta_value = read_scalar(blas, beta, scalar_type);
    for (int batch = 0; batch < batches && m && n; batch++)
        multiply_batch(product, alpha_value, beta_value, batch);
    return CUBLAS_STATUS_SUCCESS;
}

// `computation` is a cublasComputeType_t, or in older programs a cudaDataType.
static cudaDataType scalar_type_for(int computation, cudaDataType result_type)
{
    if (computation == CUBLAS_COMPUTE_16F || computation == CUBLAS_COMPUTE_16F_PEDANTIC || computation == CUDA_R_16F)
        return CUDA_R_16F;
    return result_type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
}

// The parameters with which every product begins. These calls' parameters have the names that BLAS gives them.
#define PRODUCT const struct blas_handle *blas, int transa, int transb, int m, int n, int k, const void *alpha

BLAS(cublasGemmStridedBatchedEx, PRODUCT, const void *a, cudaDataType a_type, int lda, long long a_stride,
     const void *b, cudaDataType b_type, int ldb, long long b_stride, const void *beta, void *c, cudaDataType c_type,
     int ldc, long long c_stride, int batches, int computation)
{
    struct matrix_product product = {
        .m = m,
        .n = n,
        .k = k,
        .a = {a, a_type, lda, a_stride, transa},
        .b = {b, b_type, ldb, b_stride, transb},
        .c = {c, c_type, ldc, c_stride},
    };
    return multiply(blas, &product, alpha, beta, scalar_type_for(computation, c_type), batches);
}

BLAS(cublasGemmEx, PRODUCT, const void *a, cudaDataType a_type, int lda, const void *b, cudaDataType b_type, int ldb,
     const void *beta, void *c, cudaDataType c_type, int ldc, int computation)
{
    return cublasGemmStridedBatchedEx(blas, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta,
                                      c, c_type, ldc, 0, 1, computation);
}

#define PRODUCTS(batched, single, type) \
    BLAS(batched, PRODUCT, const void *a, int lda, long long a_stride, const void *b, int ldb, long long b_stride, \
         const void *beta, void *c, int ldc, long long c_stride, int batches) \
    { \
        return cublasGemmStridedBatchedEx(blas, transa, transb, m, n, k, alpha, a, type, lda, a_stride, b, type, ldb, \
                                          b_stride, beta, c, type, ldc, c_stride, batches, type); \
    } \
    BLAS(single, PRODUCT, const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc) \
    { \
        return batched(blas, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1); \
    }

PRODUCTS(cublasSgemmStridedBatched, cublasSgemm_v2, CUDA_R_32F)
PRODUCTS(cublasDgemmStridedBatched, cublasDgemm_v2, CUDA_R_64F)
PRODUCTS(cublasHgemmStridedBatched, cublasHgemm, CUDA_R_16F)

// The matrices of a batch are wherever three arrays of pointers say.
BLAS(cublasGemmBatchedEx, PRODUCT, const void *a, cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
     int ldb, const void *beta, void *c, cudaDataType c_type, int ldc, int batches, int computation)
{
    BEGIN(blas);
    REQUIRE(batches >= 0, CUBLAS_STATUS_INVALID_VALUE);

    // A pointer has the size of a double.
    void **a_list = reach_elements(a, (size_t)batches, CUDA_R_64F);
    void **b_list = reach_elements(b, (size_t)batches, CUDA_R_64F);
    void **c_list = reach_elements(c, (size_t)batches, CUDA_R_64F);

    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (int i = 0; i < batches && status == CUBLAS_STATUS_SUCCESS; i++)
        status = cublasGemmEx(blas, transa, transb, m, n, k, alpha, a_list[i], a_type, lda, b_list[i], b_type, ldb,
                              beta, c_list[i], c_type, ldc, computation);
    return status;
}

BLAS(cublasSgemmEx, PRODUCT, const void *a, cudaDataType a_type, int lda, const void *b, cudaDataType b_type, int ldb,
     const void *beta, void *c, cudaDataType c_type, int ldc)
{
    return cublasGemmEx(blas, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                        CUDA_R_32F);
}

BLAS(cublasDotEx, const struct blas_handle *blas, int n, const void *x, cudaDataType x_type, int x_step, const void *y,
     cudaDataType y_type, int y_step, void *result, cudaDataType result_type)
{
    BEGIN(blas);
    x = reach_vector(x, n, x_step, x_type);
    y = reach_vector(y, n, y_step, y_type);

    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += vector_element(x, x_type, n, x_step, i) * vector_element(y, y_type, n, y_step, i);
    write_number(reach_scalar(blas, result, result_type), result_type, sum);
    return CUBLAS_STATUS_SUCCESS;
}

// `sums` is m by n, with no gaps.
static void add_scaled_matrix(double *sums, double factor, struct blas_matrix term, int m, int n)
{
    const uint8_t *elements = reach_matrix(term, m, n, 0);
    for (size_t column = 0; column < (size_t)n; column++)
        for (size_t row = 0; row < (size_t)m; row++)
            sums[column * (size_t)m + row] +=
                factor * read_number(elements + matrix_offset(term, row, column), term.type);
}

static cublasStatus_t add_matrices(const struct blas_handle *blas, int m, int n, const void *factors[2],
                                   const struct blas_matrix terms[2], struct blas_matrix c)
{
    BEGIN(blas);
    REQUIRE(m >= 0 && n >= 0 && matrix_stride_fits(c, m, n), CUBLAS_STATUS_INVALID_VALUE);

    size_t count = (size_t)m * (size_t)n;
    AUTO_FREE double *sums = NEW_ARRAY(double, count);
    for (size_t i = 0; i < 2; i++) {
        REQUIRE(factors[i] && matrix_stride_fits(terms[i], m, n), CUBLAS_STATUS_INVALID_VALUE);
        double factor = read_scalar(blas, factors[i], c.type);
        if (factor != 0) // Otherwise the matrix need not exist.
            add_scaled_matrix(sums, factor, terms[i], m, n);
    }

    uint8_t *elements = reach_matrix(c, m, n, 0);
    for (size_t column = 0; column < (size_t)n; column++)
        for (size_t row = 0; row < (size_t)m; row++)
            write_number(elements + matrix_offset(c, row, column), c.type, sums[column * (size_t)m + row]);
    return CUBLAS_STATUS_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type.
#define SCALAR(real, pointer, type) (*(real *)reach_scalar(blas, pointer, type))

// Defines the calls that come in single and in double precision, which cuBLAS tells apart by a letter.
#define REAL_CALLS(LETTER, letter, real, type) \
    BLAS(cublas##LETTER##gemmBatched, PRODUCT, const void *a, int lda, const void *b, int ldb, const void *beta, \
         void *c, int ldc, int batches) \
    { \
        return cublasGemmBatchedEx(blas, transa, transb, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type, \
                                   ldc, batches, type); \
    } \
\
    BLAS(cublas##LETTER##geam, const struct blas_handle *blas, int transa, int transb, int m, int n, \
         const real *alpha, const real *a, int lda, const real *beta, const real *b, int ldb, real *c, int ldc) \
    { \
        return add_matrices(blas, m, n, (const void *[]){alpha, beta}, \
                            (struct blas_matrix[]){{a, type, lda, 0, transa}, {b, type, ldb, 0, transb}}, \
                            (struct blas_matrix){c, type, ldc}); \
    } \
\
    BLAS(cublas##LETTER##asum_v2, const struct blas_handle *blas, int n, const real *x, int step, real *result) \
    { \
        BEGIN(blas); \
        real (*compute)(int, void *, int) = openblas_function("cblas_" #letter "asum"); \
        SCALAR(real, result, type) = compute(n, reach_vector(x, n, step, type), step); \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublasI##letter##amax_v2, const struct blas_handle *blas, int n, const real *x, int step, int *result) \
    { \
        BEGIN(blas); \
        size_t (*compute)(int, void *, int) = openblas_function("cblas_i" #letter "amax"); \
        size_t index = compute(n, reach_vector(x, n, step, type), step); \
        SCALAR(int, result, CUDA_R_32F) = n > 0 && step > 0 ? (int)index + 1 : 0; \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublas##LETTER##gemv_v2, const struct blas_handle *blas, int transposed, int m, int n, const real *alpha, \
         const real *a, int lda, const real *x, int x_step, const real *beta, real *y, int y_step) \
    { \
        BEGIN(blas); \
        REQUIRE(m >= 0 && n >= 0 && lda >= MAX(m, 1) && x_step && y_step, CUBLAS_STATUS_INVALID_VALUE); \
        void (*compute)(int, int, int, int, real, void *, int, void *, int, real, void *, int) = \
            openblas_function("cblas_" #letter "gemv"); \
        compute(COLUMN_MAJOR, cblas_transposition(transposed), m, n, SCALAR(real, alpha, type), \
                reach_matrix((struct blas_matrix){a, type, lda}, m, n, 0), lda, \
                reach_vector(x, transposed ? m : n, x_step, type), x_step, SCALAR(real, beta, type), \
                reach_vector(y, transposed ? n : m, y_step, type), y_step); \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublas##LETTER##axpy_v2, const struct blas_handle *blas, int n, const real *alpha, const real *x, int x_step, \
         real *y, int y_step) \
    { \
        BEGIN(blas); \
        void (*compute)(int, real, void *, int, void *, int) = openblas_function("cblas_" #letter "axpy"); \
        compute(n, SCALAR(real, alpha, type), reach_vector(x, n, x_step, type), x_step, \
                reach_vector(y, n, y_step, type), y_step); \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublas##LETTER##copy_v2, const struct blas_handle *blas, int n, const real *x, int x_step, real *y, \
         int y_step) \
    { \
        BEGIN(blas); \
        void (*compute)(int, void *, int, void *, int) = openblas_function("cblas_" #letter "copy"); \
        compute(n, reach_vector(x, n, x_step, type), x_step, reach_vector(y, n, y_step, type), y_step); \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublas##LETTER##scal_v2, const struct blas_handle *blas, int n, const real *alpha, real *x, int step) \
    { \
        BEGIN(blas); \
        void (*compute)(int, real, void *, int) = openblas_function("cblas_" #letter "scal"); \
        compute(n, SCALAR(real, alpha, type), reach_vector(x, n, step, type), step); \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublas##LETTER##dot_v2, const struct blas_handle *blas, int n, const real *x, int x_step, const real *y, \
         int y_step, real *result) \
    { \
        BEGIN(blas); \
        real (*compute)(int, void *, int, void *, int) = openblas_function("cblas_" #letter "dot"); \
        SCALAR(real, result, type) = \
            compute(n, reach_vector(x, n, x_step, type), x_step, reach_vector(y, n, y_step, type), y_step); \
        return CUBLAS_STATUS_SUCCESS; \
    } \
\
    BLAS(cublas##LETTER##nrm2_v2, const struct blas_handle *blas, int n, const real *x, int step, real *result) \
    { \
        BEGIN(blas); \
        real (*compute)(int, void *, int) = openblas_function("cblas_" #letter "nrm2"); \
        SCALAR(real, result, type) = compute(n, reach_vector(x, n, step, type), step); \
        return CUBLAS_STATUS_SUCCESS; \
    }
// NOLINTEND(bugprone-macro-parentheses)

REAL_CALLS(S, s, float, CUDA_R_32F)
REAL_CALLS(D, d, double, CUDA_R_64F)
