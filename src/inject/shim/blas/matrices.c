// cuBLAS's calls on matrices. Their parameters have the names that BLAS gives them.
#include "inject/shim/blas/products.h"

static bool is_operation(cublasOperation_t operation)
{
    return (unsigned)operation <= CUBLAS_OP_C;
}

static cublasStatus_t check_operations(const struct blas_handle *blas, cublasOperation_t a, cublasOperation_t b)
{
    REQUIRE_HANDLE(blas);
    return is_operation(a) && is_operation(b) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

static bool is_valid_matrix(const struct blas_matrix *matrix)
{
    return matrix->rows >= 0 && matrix->columns >= 0 && matrix_stride_fits(matrix);
}

// The result takes the place of C.
static cublasStatus_t submit_in_place(const struct blas_handle *blas, struct blas_job *job, const void *alpha,
                                      const void *beta, cudaDataType scalar_type)
{
    job->d = job->c;
    if (!matrix_count(&job->d) || !job->batch_count)
        return CUBLAS_STATUS_SUCCESS;

    CHECK_BLAS(factor_read(&job->alpha, alpha, scalar_type, blas->pointer_mode));
    CHECK_BLAS(factor_read(&job->beta, beta, scalar_type, blas->pointer_mode));
    return job_submit(blas->stream, job);
}

// Products

// The parameters with which every product begins.
#define PRODUCT \
    const struct blas_handle *blas, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k, \
        const void *alpha

// The job for such parameters, and for those that go on to name the matrices, their types and their strides.
#define GIVEN_PRODUCT \
    { \
        compute_product, .batch_count = batches, .a = matrix_of(a, a_type, m, k, lda, transa), \
                         .b = matrix_of(b, b_type, k, n, ldb, transb), \
                         .c = matrix_of(c, c_type, m, n, ldc, CUBLAS_OP_N) \
    }

static cublasStatus_t submit_product(const struct blas_handle *blas, struct blas_job *job, const void *alpha,
                                     const void *beta, int computation)
{
    REQUIRE(is_valid_matrix(&job->a) && is_valid_matrix(&job->b) && is_valid_matrix(&job->c) && job->batch_count >= 0,
            CUBLAS_STATUS_INVALID_VALUE);
    require_modelled_type(job->a.type);
    require_modelled_type(job->b.type);
    require_modelled_type(job->c.type);

    cudaDataType sum_type = sum_type_of(computation);
    REQUIRE(!is_fp8(job->a.type), CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(job->a.type == job->b.type && is_usual_product(sum_type, job->a.type, job->c.type),
            CUBLAS_STATUS_NOT_SUPPORTED);
    return submit_in_place(blas, job, alpha, beta, sum_type);
}

BLAS(cublasGemmStridedBatchedEx, PRODUCT, const void *a, cudaDataType a_type, int lda, long long a_stride,
     const void *b, cudaDataType b_type, int ldb, long long b_stride, const void *beta, void *c, cudaDataType c_type,
     int ldc, long long c_stride, int batches, int computation)
{
    CHECK_BLAS(check_operations(blas, transa, transb));
    struct blas_job job = GIVEN_PRODUCT;
    job.a.batch_stride = a_stride;
    job.b.batch_stride = b_stride;
    job.c.batch_stride = c_stride;
    return submit_product(blas, &job, alpha, beta, computation);
}

BLAS(cublasGemmBatchedEx, PRODUCT, const void *a, cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
     int ldb, const void *beta, void *c, cudaDataType c_type, int ldc, int batches, int computation)
{
    CHECK_BLAS(check_operations(blas, transa, transb));
    struct blas_job job = GIVEN_PRODUCT;
    job.a.is_list = true;
    job.b.is_list = true;
    job.c.is_list = true;
    return submit_product(blas, &job, alpha, beta, computation);
}

BLAS(cublasGemmEx, PRODUCT, const void *a, cudaDataType a_type, int lda, const void *b, cudaDataType b_type, int ldb,
     const void *beta, void *c, cudaDataType c_type, int ldc, int computation)
{
    return cublasGemmStridedBatchedEx(blas, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta,
                                      c, c_type, ldc, 0, 1, computation);
}

BLAS(cublasSgemmEx, PRODUCT, const void *a, cudaDataType a_type, int lda, const void *b, cudaDataType b_type, int ldb,
     const void *beta, void *c, cudaDataType c_type, int ldc)
{
    return cublasGemmEx(blas, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                        CUDA_R_32F);
}

#define PRODUCTS(name, suffix, type) \
    BLAS(name##StridedBatched, PRODUCT, const void *a, int lda, long long a_stride, const void *b, int ldb, \
         long long b_stride, const void *beta, void *c, int ldc, long long c_stride, int batches) \
    { \
        return cublasGemmStridedBatchedEx(blas, transa, transb, m, n, k, alpha, a, type, lda, a_stride, b, type, ldb, \
                                          b_stride, beta, c, type, ldc, c_stride, batches, type); \
    } \
    BLAS(name##Batched, PRODUCT, const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc, \
         int batches) \
    { \
        return cublasGemmBatchedEx(blas, transa, transb, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type, \
                                   ldc, batches, type); \
    } \
    BLAS(name##suffix, PRODUCT, const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc) \
    { \
        return name##StridedBatched(blas, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1); \
    }

PRODUCTS(cublasSgemm, _v2, CUDA_R_32F)
PRODUCTS(cublasDgemm, _v2, CUDA_R_64F)
PRODUCTS(cublasHgemm, , CUDA_R_16F)

#define GEMV \
    const struct blas_handle *blas, cublasOperation_t trans, int m, int n, const void *alpha, const void *a, int lda, \
        const void *x, int x_step, const void *beta, void *y, int y_step

static cublasStatus_t multiply_vector(GEMV, cudaDataType type)
{
    REQUIRE_HANDLE(blas);
    REQUIRE(is_operation(trans) && lda >= MAX(m, 1) && y_step, CUBLAS_STATUS_INVALID_VALUE);
    if (m <= 0 || n <= 0)
        return CUBLAS_STATUS_SUCCESS;

    int rows = trans == CUBLAS_OP_N ? m : n;
    int columns = trans == CUBLAS_OP_N ? n : m;
    struct blas_job job = {compute_product, .batch_count = 1, .a = matrix_of(a, type, rows, columns, lda, trans),
                           .b = vector_of(x, type, columns, x_step), .c = vector_of(y, type, rows, y_step)};
    return submit_in_place(blas, &job, alpha, beta, type);
}

// Sums

// Gives whether the matrix was read. If its factor is zero, it need not exist.
static bool add_term(const struct blas_turn *turn, double *sums, const struct blas_factor *factor,
                     const struct blas_matrix *term)
{
    double multiplier = factor_load(turn, factor);
    if (multiplier == 0)
        return false;

    AUTO_FREE double *elements = matrix_load(turn, term);
    for (size_t i = 0; i < matrix_count(term); i++)
        sums[i] += multiplier * elements[i];
    return true;
}

static void compute_sum(const struct blas_job *job, struct blas_turn *turn)
{
    AUTO_FREE double *sums = matrix_allocate(turn, &job->d);
    bool updates_a = add_term(turn, sums, &job->alpha, &job->a) && job->a.start == job->d.start;
    bool updates_b = add_term(turn, sums, &job->beta, &job->b) && job->b.start == job->d.start;
    matrix_store(turn, &job->d, sums, updates_a || updates_b);
}

// The sum can take the place of a term only if the two are laid out alike.
static bool is_valid_term(const struct blas_matrix *term, const struct blas_matrix *sum)
{
    bool is_laid_out_alike = !term->is_by_rows && term->stride == sum->stride;
    return is_valid_matrix(term) && (term->start != sum->start || is_laid_out_alike);
}

#define GEAM \
    const struct blas_handle *blas, cublasOperation_t transa, cublasOperation_t transb, int m, int n, \
        const void *alpha, const void *a, int lda, const void *beta, const void *b, int ldb, void *c, int ldc

static cublasStatus_t add_matrices(GEAM, cudaDataType type)
{
    CHECK_BLAS(check_operations(blas, transa, transb));
    struct blas_job job = {compute_sum, .batch_count = 1, .a = matrix_of(a, type, m, n, lda, transa),
                           .b = matrix_of(b, type, m, n, ldb, transb), .c = matrix_of(c, type, m, n, ldc, CUBLAS_OP_N)};
    REQUIRE(is_valid_matrix(&job.c) && is_valid_term(&job.a, &job.c) && is_valid_term(&job.b, &job.c),
            CUBLAS_STATUS_INVALID_VALUE);
    return submit_in_place(blas, &job, alpha, beta, type);
}

#define REAL_CALLS(LETTER, type) \
    BLAS(cublas##LETTER##gemv_v2, GEMV) \
    { \
        return multiply_vector(blas, trans, m, n, alpha, a, lda, x, x_step, beta, y, y_step, type); \
    } \
    BLAS(cublas##LETTER##geam, GEAM) \
    { \
        return add_matrices(blas, transa, transb, m, n, alpha, a, lda, beta, b, ldb, c, ldc, type); \
    }

REAL_CALLS(S, CUDA_R_32F)
REAL_CALLS(D, CUDA_R_64F)
