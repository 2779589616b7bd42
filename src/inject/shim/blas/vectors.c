// cuBLAS's calls on vectors. In their jobs, x is `a` and y is `b`.
#include "inject/shim/blas/jobs.h"

static int length_of(const struct blas_job *job)
{
    return (int)job->a.columns;
}

static void compute_axpy(const struct blas_job *job, struct blas_turn *turn)
{
    double alpha = factor_load(turn, &job->alpha);
    if (alpha == 0)
        return;

    void (*axpy)(int, double, double *, int, double *, int) = openblas_function(turn, "cblas_daxpy");
    AUTO_FREE double *x = matrix_load(turn, &job->a);
    AUTO_FREE double *y = matrix_load(turn, &job->b);
    axpy(length_of(job), alpha, x, 1, y, 1);
    matrix_store(turn, &job->b, y, true);
}

static void compute_copy(const struct blas_job *job, struct blas_turn *turn)
{
    AUTO_FREE double *x = matrix_load(turn, &job->a);
    matrix_store(turn, &job->b, x, false);
}

static void compute_scal(const struct blas_job *job, struct blas_turn *turn)
{
    double alpha = factor_load(turn, &job->alpha);
    AUTO_FREE double *x = matrix_load(turn, &job->a);
    for (int i = 0; i < length_of(job); i++)
        x[i] *= alpha;
    matrix_store(turn, &job->a, x, true);
}

static void compute_dot(const struct blas_job *job, struct blas_turn *turn)
{
    double (*dot)(int, double *, int, double *, int) = openblas_function(turn, "cblas_ddot");
    AUTO_FREE double *x = matrix_load(turn, &job->a);
    AUTO_FREE double *y = matrix_load(turn, &job->b);
    job_give_number(job, turn, dot(length_of(job), x, 1, y, 1));
}

static void reduce_with(const struct blas_job *job, const struct blas_turn *turn, const char *name)
{
    double (*reduce)(int, double *, int) = openblas_function(turn, name);
    AUTO_FREE double *x = matrix_load(turn, &job->a);
    job_give_number(job, turn, reduce(length_of(job), x, 1));
}

static void compute_asum(const struct blas_job *job, struct blas_turn *turn)
{
    reduce_with(job, turn, "cblas_dasum");
}

static void compute_nrm2(const struct blas_job *job, struct blas_turn *turn)
{
    reduce_with(job, turn, "cblas_dnrm2");
}

// The index counts from one, and is zero if there are no elements.
static void compute_amax(const struct blas_job *job, struct blas_turn *turn)
{
    size_t (*find)(int, double *, int) = openblas_function(turn, "cblas_idamax");
    AUTO_FREE double *x = matrix_load(turn, &job->a);
    job_give_number(job, turn, length_of(job) ? (double)find(length_of(job), x, 1) + 1 : 0);
}

// To a call that has only one vector, a step that is not positive makes that empty.
static struct blas_matrix lone_vector(const void *start, cudaDataType type, int count, int step)
{
    return vector_of(start, type, step > 0 ? count : 0, step);
}

static cublasStatus_t submit_with_alpha(const struct blas_handle *blas, struct blas_job job, const void *alpha)
{
    REQUIRE_HANDLE(blas);
    if (!length_of(&job))
        return CUBLAS_STATUS_SUCCESS;

    CHECK_BLAS(factor_read(&job.alpha, alpha, job.a.type, blas->pointer_mode));
    return job_submit(blas->stream, &job);
}

static cublasStatus_t submit_reduction(const struct blas_handle *blas, struct blas_job job, void *result,
                                       cudaDataType type)
{
    REQUIRE_HANDLE(blas);
    return job_submit_for_number(blas, &job, result, type);
}

BLAS(cublasDotEx, const struct blas_handle *blas, int n, const void *x, cudaDataType x_type, int x_step, const void *y,
     cudaDataType y_type, int y_step, void *result, cudaDataType result_type)
{
    require_modelled_type(x_type);
    require_modelled_type(y_type);
    require_modelled_type(result_type);

    struct blas_job job = {compute_dot, .a = vector_of(x, x_type, n, x_step), .b = vector_of(y, y_type, n, y_step)};
    return submit_reduction(blas, job, result, result_type);
}

#define REDUCTION(name, compute, type, result_type) \
    BLAS(name, const struct blas_handle *blas, int n, const void *x, int step, void *result) \
    { \
        struct blas_job job = {compute, .a = lone_vector(x, type, n, step)}; \
        return submit_reduction(blas, job, result, result_type); \
    }

// Defines the calls for one precision, which cuBLAS tells by a letter. A copy uses a type that keeps every bit.
#define VECTOR_CALLS(LETTER, letter, type, copied_type) \
    REDUCTION(cublas##LETTER##asum_v2, compute_asum, type, type) \
    REDUCTION(cublas##LETTER##nrm2_v2, compute_nrm2, type, type) \
    REDUCTION(cublasI##letter##amax_v2, compute_amax, type, CUDA_R_32I) \
\
    BLAS(cublas##LETTER##dot_v2, const struct blas_handle *blas, int n, const void *x, int x_step, const void *y, \
         int y_step, void *result) \
    { \
        return cublasDotEx(blas, n, x, type, x_step, y, type, y_step, result, type); \
    } \
\
    BLAS(cublas##LETTER##axpy_v2, const struct blas_handle *blas, int n, const void *alpha, const void *x, int x_step, \
         void *y, int y_step) \
    { \
        struct blas_job job = {compute_axpy, .a = vector_of(x, type, n, x_step), .b = vector_of(y, type, n, y_step)}; \
        return submit_with_alpha(blas, job, alpha); \
    } \
\
    BLAS(cublas##LETTER##scal_v2, const struct blas_handle *blas, int n, const void *alpha, void *x, int step) \
    { \
        return submit_with_alpha(blas, (struct blas_job){compute_scal, .a = lone_vector(x, type, n, step)}, alpha); \
    } \
\
    BLAS(cublas##LETTER##copy_v2, const struct blas_handle *blas, int n, const void *x, int x_step, void *y, \
         int y_step) \
    { \
        REQUIRE_HANDLE(blas); \
        struct blas_job job = {compute_copy, .a = vector_of(x, copied_type, n, x_step), \
                               .b = vector_of(y, copied_type, n, y_step)}; \
        return job_submit(blas->stream, &job); \
    }

VECTOR_CALLS(S, s, CUDA_R_32F, CUDA_R_32I)
VECTOR_CALLS(D, d, CUDA_R_64F, CUDA_R_64F)
