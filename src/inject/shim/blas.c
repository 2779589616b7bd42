// The cuBLAS calls that people check their kernels against, done on the CPU by OpenBLAS. Each waits for its stream and
// then works on device memory directly.
#include <dlfcn.h>

#include "base/minifloat.h"
#include "inject/shim/shim.h"

enum blas_status {
    BLAS_SUCCESS,
    BLAS_NOT_INITIALIZED,
    BLAS_INVALID_VALUE = 7,
    BLAS_MAPPING_ERROR = 11,
    BLAS_EXECUTION_FAILED = 13
};
enum data_type { REAL_32, REAL_64, REAL_16, REAL_BRAIN_16 = 14 };
enum { COLUMN_MAJOR = 102, NOT_TRANSPOSED = 111, TRANSPOSED = 112 };

struct blas {
    void *stream;
    int math_mode, scalars_on_device;
};

#define BLAS(name, ...) \
    static enum blas_status name(__VA_ARGS__); \
    ENTRY_POINT(name, name); \
    static enum blas_status name(__VA_ARGS__)
#define NEED(condition, status) \
    do { \
        if (!(condition)) \
            return status; \
    } while (0)
#define NEED_HANDLE(blas) NEED(handle_is(HANDLE_BLAS, blas), BLAS_NOT_INITIALIZED)

static void *open_blas(const char *name)
{
    static void *library;
    LOCKED;
    library = library ? library : dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        refuse("%s needs OpenBLAS to run without a GPU; install it (on Debian and Ubuntu: apt install libopenblas0)",
               current_call->name);
    return function;
}

BLAS(cublasCreate_v2, struct blas **blas)
{
    NEED(blas, BLAS_INVALID_VALUE);
    *blas = handle_new(HANDLE_BLAS, sizeof **blas);
    return BLAS_SUCCESS;
}
ENTRY_POINT(cublasLtCreate, cublasCreate_v2);

BLAS(cublasDestroy_v2, struct blas *blas)
{
    NEED_HANDLE(blas);
    handle_free(blas);
    return BLAS_SUCCESS;
}
ENTRY_POINT(cublasLtDestroy, cublasDestroy_v2);

#define SETTING(name, type, field) \
    BLAS(cublasSet##name, struct blas *blas, type value) \
    { \
        NEED_HANDLE(blas); \
        blas->field = value; \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublasGet##name, struct blas *blas, __typeof__(type) *value) \
    { \
        NEED_HANDLE(blas); \
        NEED(value, BLAS_INVALID_VALUE); \
        *value = blas->field; \
        return BLAS_SUCCESS; \
    }

SETTING(Stream_v2, void *, stream)
SETTING(MathMode, int, math_mode)
SETTING(PointerMode_v2, int, scalars_on_device)

// These only tune speed.
BLAS(cublasSetWorkspace_v2, struct blas *blas)
{
    return handle_is(HANDLE_BLAS, blas) ? BLAS_SUCCESS : BLAS_NOT_INITIALIZED;
}
ENTRY_POINT(cublasSetAtomicsMode, cublasSetWorkspace_v2);

BLAS(cublasSetMatrix, int rows, int columns, int size, const void *from, int from_stride, void *to, int to_stride)
{
    NEED(rows >= 0 && columns >= 0 && size > 0 && from_stride > 0 && to_stride > 0, BLAS_INVALID_VALUE);
    size_t element = (size_t)size;
    struct copy_request copy = {{(uintptr_t)to, element * (size_t)to_stride},
                                {(uintptr_t)from, element * (size_t)from_stride},
                                element * (size_t)rows,
                                (size_t)columns,
                                1};
    return copy_memory(copy, EITHER_WAY, NULL, WAIT_UNTIL_DONE) == SUCCESS ? BLAS_SUCCESS : BLAS_MAPPING_ERROR;
}
ENTRY_POINT(cublasGetMatrix, cublasSetMatrix);

BLAS(cublasSetVector, int count, int size, const void *from, int from_step, void *to, int to_step)
{
    return cublasSetMatrix(1, count, size, from, from_step, to, to_step);
}
ENTRY_POINT(cublasGetVector, cublasSetVector);

static enum blas_status begin(const struct blas *blas)
{
    struct stream *stream;
    NEED_HANDLE(blas);
    if (stream_find(blas->stream, &stream) == SUCCESS && stream->capture)
        refuse("%s cannot be captured into a graph without a GPU", current_call->name);
    return stream_wait(blas->stream, WAIT_UNTIL_DONE) == SUCCESS ? BLAS_SUCCESS : BLAS_EXECUTION_FAILED;
}

#define BEGIN(blas) \
    do { \
        enum blas_status status_ = begin(blas); \
        NEED(status_ == BLAS_SUCCESS, status_); \
    } while (0)

static size_t size_of(enum data_type type)
{
    if (type > REAL_16 && type != REAL_BRAIN_16)
        refuse("%s with the data type %d is not supported without a GPU", current_call->name, type);
    return type == REAL_64 ? 8 : type == REAL_32 ? 4 : 2;
}

static void *reach(const void *pointer, size_t count, enum data_type type)
{
    struct memory_info memory = memory_expose(pointer);
    size_t offset = (uintptr_t)pointer - memory.address;
    if (count && (memory.kind == MEMORY_KIND_NONE || count * size_of(type) > memory.size - offset))
        refuse("%s was given %zu elements at %p, which are not all in one allocation of device memory",
               current_call->name, count, pointer);
    return memory.offset == NOT_IN_POOL ? (void *)pointer : session()->pool + memory.offset + offset;
}

static void *reach_vector(const void *pointer, int count, int step, enum data_type type)
{
    return reach(pointer, count > 0 ? (size_t)(count - 1) * (size_t)abs(step) + 1 : 0, type);
}

static void *reach_scalar(const struct blas *blas, const void *pointer, enum data_type type)
{
    return blas->scalars_on_device ? reach(pointer, 1, type) : (void *)pointer;
}

static double read_number(const void *at, enum data_type type)
{
    if (type == REAL_32 || type == REAL_64)
        return type == REAL_64 ? *(const double *)at : *(const float *)at;
    return minifloat_decode(*(const uint16_t *)at, type == REAL_16 ? FORMAT_F16 : FORMAT_BF16);
}

static void write_number(void *at, enum data_type type, double value)
{
    if (type == REAL_64)
        *(double *)at = value;
    else if (type == REAL_32)
        *(float *)at = (float)value;
    else
        *(uint16_t *)at =
            (uint16_t)minifloat_encode(value, type == REAL_16 ? FORMAT_F16 : FORMAT_BF16, ROUND_NEAREST, false);
}

struct matrix {
    const void *start;
    enum data_type type;
    int stride;
    long long batch_stride;
    bool transposed;
};

// A matrix as OpenBLAS can use it: the matrix itself, or a copy of a 16-bit one in single precision.
struct view {
    uint8_t *home;
    float *copy;
    size_t count;
};

static struct view open_view(struct matrix matrix, int rows, int columns, int batch)
{
    size_t lines = (size_t)(matrix.transposed ? rows : columns), length = (size_t)(matrix.transposed ? columns : rows),
           size = size_of(matrix.type);
    struct view view = {.count = lines && length ? (lines - 1) * (size_t)matrix.stride + length : 0};
    view.home =
        reach((const char *)matrix.start + matrix.batch_stride * batch * (long long)size, view.count, matrix.type);
    view.copy = size == 2 ? NEW_ARRAY(float, view.count) : NULL;
    for (size_t i = 0; view.copy && i < view.count; i++)
        view.copy[i] = (float)read_number(view.home + 2 * i, matrix.type);
    return view;
}

static void *elements_of(struct view view)
{
    return view.copy ? (void *)view.copy : view.home;
}

#define GEMM_TYPE(real) \
    void (*)(int, int, int, int, int, int, real, const void *, int, const void *, int, real, void *, int)

static enum blas_status multiply(const struct blas *blas, int m, int n, int k, const void *alpha, const void *beta,
                                 enum data_type scalar_type, struct matrix a, struct matrix b, struct matrix c,
                                 int batches)
{
    BEGIN(blas);
    NEED(m >= 0 && n >= 0 && k >= 0 && batches >= 0 && alpha && beta, BLAS_INVALID_VALUE);
    NEED(a.stride >= MAX(a.transposed ? k : m, 1) && b.stride >= MAX(b.transposed ? n : k, 1) && c.stride >= MAX(m, 1),
         BLAS_INVALID_VALUE);
    if ((a.type == REAL_64) != (c.type == REAL_64) || a.type != b.type)
        refuse("%s with these data types is not supported without a GPU", current_call->name);
    double scale = read_number(reach_scalar(blas, alpha, scalar_type), scalar_type),
           keep = read_number(reach_scalar(blas, beta, scalar_type), scalar_type);
    int order_a = a.transposed ? TRANSPOSED : NOT_TRANSPOSED, order_b = b.transposed ? TRANSPOSED : NOT_TRANSPOSED;
    for (int batch = 0; batch < batches && m && n; batch++) {
        struct view x = open_view(a, m, k, batch), y = open_view(b, k, n, batch), z = open_view(c, m, n, batch);
        if (c.type == REAL_64)
            ((GEMM_TYPE(double))open_blas("cblas_dgemm"))(COLUMN_MAJOR, order_a, order_b, m, n, k, scale, x.home,
                                                          a.stride, y.home, b.stride, keep, z.home, c.stride);
        else
            ((GEMM_TYPE(float))open_blas("cblas_sgemm"))(COLUMN_MAJOR, order_a, order_b, m, n, k, (float)scale,
                                                         elements_of(x), a.stride, elements_of(y), b.stride,
                                                         (float)keep, elements_of(z), c.stride);
        for (size_t i = 0; z.copy && i < z.count; i++)
            if (i % (size_t)c.stride < (size_t)m)
                write_number(z.home + 2 * i, c.type, z.copy[i]);
        free(x.copy);
        free(y.copy);
        free(z.copy);
    }
    return BLAS_SUCCESS;
}

#define PRODUCT const struct blas *blas, int ta, int tb, int m, int n, int k, const void *alpha

BLAS(cublasGemmStridedBatchedEx, PRODUCT, const void *a, enum data_type a_type, int lda, long long a_stride,
     const void *b, enum data_type b_type, int ldb, long long b_stride, const void *beta, void *c,
     enum data_type c_type, int ldc, long long c_stride, int batches, int computation)
{
    enum { COMPUTE_16 = 64, COMPUTE_16_PEDANTIC };
    bool in_halves = computation == COMPUTE_16 || computation == COMPUTE_16_PEDANTIC || computation == REAL_16;
    return multiply(blas, m, n, k, alpha, beta,
                    in_halves           ? REAL_16
                    : c_type == REAL_64 ? REAL_64
                                        : REAL_32,
                    (struct matrix){a, a_type, lda, a_stride, ta}, (struct matrix){b, b_type, ldb, b_stride, tb},
                    (struct matrix){c, c_type, ldc, c_stride}, batches);
}

BLAS(cublasGemmEx, PRODUCT, const void *a, enum data_type a_type, int lda, const void *b, enum data_type b_type,
     int ldb, const void *beta, void *c, enum data_type c_type, int ldc, int computation)
{
    return cublasGemmStridedBatchedEx(blas, ta, tb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                      c_type, ldc, 0, 1, computation);
}

#define PRODUCTS(batched, single, type) \
    BLAS(batched, PRODUCT, const void *a, int lda, long long a_stride, const void *b, int ldb, long long b_stride, \
         const void *beta, void *c, int ldc, long long c_stride, int batches) \
    { \
        return cublasGemmStridedBatchedEx(blas, ta, tb, m, n, k, alpha, a, type, lda, a_stride, b, type, ldb, \
                                          b_stride, beta, c, type, ldc, c_stride, batches, type); \
    } \
    BLAS(single, PRODUCT, const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc) \
    { \
        return batched(blas, ta, tb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1); \
    }

PRODUCTS(cublasSgemmStridedBatched, cublasSgemm_v2, REAL_32)
PRODUCTS(cublasDgemmStridedBatched, cublasDgemm_v2, REAL_64)
PRODUCTS(cublasHgemmStridedBatched, cublasHgemm, REAL_16)

// The matrices of a batch are wherever three arrays of pointers say.
BLAS(cublasGemmBatchedEx, PRODUCT, const void *a, enum data_type a_type, int lda, const void *b, enum data_type b_type,
     int ldb, const void *beta, void *c, enum data_type c_type, int ldc, int batches, int computation)
{
    BEGIN(blas);
    NEED(batches >= 0, BLAS_INVALID_VALUE);
    void **x = reach(a, (size_t)batches, REAL_64), **y = reach(b, (size_t)batches, REAL_64),
         **z = reach(c, (size_t)batches, REAL_64);
    enum blas_status status = BLAS_SUCCESS;
    for (int i = 0; i < batches && status == BLAS_SUCCESS; i++)
        status = cublasGemmEx(blas, ta, tb, m, n, k, alpha, x[i], a_type, lda, y[i], b_type, ldb, beta, z[i], c_type,
                              ldc, computation);
    return status;
}

BLAS(cublasSgemmEx, PRODUCT, const void *a, enum data_type a_type, int lda, const void *b, enum data_type b_type,
     int ldb, const void *beta, void *c, enum data_type c_type, int ldc)
{
    return cublasGemmEx(blas, ta, tb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, REAL_32);
}

// A negative step goes from the end.
static double vector_element(const uint8_t *start, enum data_type type, int count, int step, int index)
{
    return read_number(start + (size_t)(step < 0 ? count - 1 - index : index) * (size_t)abs(step) * size_of(type),
                       type);
}

BLAS(cublasDotEx, const struct blas *blas, int n, const void *x, enum data_type x_type, int x_step, const void *y,
     enum data_type y_type, int y_step, void *result, enum data_type result_type)
{
    BEGIN(blas);
    x = reach_vector(x, n, x_step, x_type);
    y = reach_vector(y, n, y_step, y_type);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += vector_element(x, x_type, n, x_step, i) * vector_element(y, y_type, n, y_step, i);
    write_number(reach_scalar(blas, result, result_type), result_type, sum);
    return BLAS_SUCCESS;
}

// A matrix whose factor is zero is not read.
static enum blas_status add_matrices(const struct blas *blas, int m, int n, const void *factors[2],
                                     const struct matrix terms[2], struct matrix c)
{
    BEGIN(blas);
    NEED(m >= 0 && n >= 0 && c.stride >= MAX(m, 1), BLAS_INVALID_VALUE);
    size_t rows = (size_t)m, count = rows * (size_t)n, size = size_of(c.type);
    AUTO_FREE double *sums = NEW_ARRAY(double, count);
    for (const struct matrix *term = terms; term < terms + 2; term++) {
        NEED(factors[term - terms] && term->stride >= MAX(term->transposed ? n : m, 1), BLAS_INVALID_VALUE);
        double factor = read_number(reach_scalar(blas, factors[term - terms], c.type), c.type);
        const uint8_t *home = factor != 0 ? open_view(*term, m, n, 0).home : NULL;
        size_t down = term->transposed ? (size_t)term->stride : 1, along = term->transposed ? 1 : (size_t)term->stride;
        for (size_t i = 0; home && i < count; i++)
            sums[i] += factor * read_number(home + (i % rows * down + i / rows * along) * size, c.type);
    }
    uint8_t *home = open_view(c, m, n, 0).home;
    for (size_t i = 0; i < count; i++)
        write_number(home + (i % rows + i / rows * (size_t)c.stride) * size, c.type, sums[i]);
    return BLAS_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type.
#define SCALAR(real, pointer, type) (*(real *)reach_scalar(blas, pointer, type))
#define VECTOR_CALLS(LETTER, letter, real, type) \
    BLAS(cublas##LETTER##gemmBatched, PRODUCT, const void *a, int lda, const void *b, int ldb, const void *beta, \
         void *c, int ldc, int batches) \
    { \
        return cublasGemmBatchedEx(blas, ta, tb, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type, ldc, \
                                   batches, type); \
    } \
    BLAS(cublas##LETTER##geam, const struct blas *blas, int ta, int tb, int m, int n, const real *alpha, \
         const real *a, int lda, const real *beta, const real *b, int ldb, real *c, int ldc) \
    { \
        return add_matrices(blas, m, n, (const void *[]){alpha, beta}, \
                            (struct matrix[]){{a, type, lda, 0, ta}, {b, type, ldb, 0, tb}}, \
                            (struct matrix){c, type, ldc}); \
    } \
    BLAS(cublas##LETTER##asum_v2, const struct blas *blas, int n, const real *x, int step, real *result) \
    { \
        BEGIN(blas); \
        SCALAR(real, result, type) = \
            ((real(*)(int, void *, int))open_blas("cblas_" #letter "asum"))(n, reach_vector(x, n, step, type), step); \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublasI##letter##amax_v2, const struct blas *blas, int n, const real *x, int step, int *result) \
    { \
        BEGIN(blas); \
        size_t index = ((size_t(*)(int, void *, int))open_blas("cblas_i" #letter "amax"))( \
            n, reach_vector(x, n, step, type), step); \
        SCALAR(int, result, REAL_32) = n > 0 && step > 0 ? (int)index + 1 : 0; \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublas##LETTER##gemv_v2, const struct blas *blas, int transposed, int m, int n, const real *alpha, \
         const real *a, int lda, const real *x, int x_step, const real *beta, real *y, int y_step) \
    { \
        BEGIN(blas); \
        NEED(m >= 0 && n >= 0 && lda >= MAX(m, 1) && x_step && y_step, BLAS_INVALID_VALUE); \
        ((void (*)(int, int, int, int, real, void *, int, void *, int, real, void *, int))open_blas("cblas_" #letter \
                                                                                                    "gemv"))( \
            COLUMN_MAJOR, transposed ? TRANSPOSED : NOT_TRANSPOSED, m, n, SCALAR(real, alpha, type), \
            open_view((struct matrix){a, type, lda}, m, n, 0).home, lda, \
            reach_vector(x, transposed ? m : n, x_step, type), x_step, SCALAR(real, beta, type), \
            reach_vector(y, transposed ? n : m, y_step, type), y_step); \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublas##LETTER##axpy_v2, const struct blas *blas, int n, const real *alpha, const real *x, int x_step, \
         real *y, int y_step) \
    { \
        BEGIN(blas); \
        ((void (*)(int, real, void *, int, void *, int))open_blas("cblas_" #letter "axpy"))( \
            n, SCALAR(real, alpha, type), reach_vector(x, n, x_step, type), x_step, reach_vector(y, n, y_step, type), \
            y_step); \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublas##LETTER##copy_v2, const struct blas *blas, int n, const real *x, int x_step, real *y, int y_step) \
    { \
        BEGIN(blas); \
        ((void (*)(int, void *, int, void *, int))open_blas("cblas_" #letter "copy"))( \
            n, reach_vector(x, n, x_step, type), x_step, reach_vector(y, n, y_step, type), y_step); \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublas##LETTER##scal_v2, const struct blas *blas, int n, const real *alpha, real *x, int step) \
    { \
        BEGIN(blas); \
        ((void (*)(int, real, void *, int))open_blas("cblas_" #letter "scal"))(n, SCALAR(real, alpha, type), \
                                                                               reach_vector(x, n, step, type), step); \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublas##LETTER##dot_v2, const struct blas *blas, int n, const real *x, int x_step, const real *y, int y_step, \
         real *result) \
    { \
        BEGIN(blas); \
        SCALAR(real, result, type) = ((real(*)(int, void *, int, void *, int))open_blas("cblas_" #letter "dot"))( \
            n, reach_vector(x, n, x_step, type), x_step, reach_vector(y, n, y_step, type), y_step); \
        return BLAS_SUCCESS; \
    } \
    BLAS(cublas##LETTER##nrm2_v2, const struct blas *blas, int n, const real *x, int step, real *result) \
    { \
        BEGIN(blas); \
        SCALAR(real, result, type) = \
            ((real(*)(int, void *, int))open_blas("cblas_" #letter "nrm2"))(n, reach_vector(x, n, step, type), step); \
        return BLAS_SUCCESS; \
    }
// NOLINTEND(bugprone-macro-parentheses)

VECTOR_CALLS(S, s, float, REAL_32)
VECTOR_CALLS(D, d, double, REAL_64)
