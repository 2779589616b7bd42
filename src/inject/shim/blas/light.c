// cuBLASLt's product, and the search for its algorithm. They fail where a Hopper GPU's do, as far as that was recorded.
#include "inject/shim/blas/descriptors.h"
#include "inject/shim/blas/products.h"
#include "inject/shim/connection.h"

enum {
    FP8_ALIGNMENT = 16,
    BLACKWELL = 100,
};

static bool has_fp8_inputs(const struct blas_job *job)
{
    return is_fp8(job->a.type) && is_fp8(job->b.type);
}

static bool is_fp8_product(const struct blas_job *job, int computation)
{
    int wide_inputs = (job->a.type == CUDA_R_8F_E5M2) + (job->b.type == CUDA_R_8F_E5M2);
    if (sum_type_of(computation) != CUDA_R_32F || computation == CUBLAS_COMPUTE_32F_PEDANTIC || wide_inputs == 2)
        return false;

    bool has_16_bit_c = job->c.type == CUDA_R_16F || job->c.type == CUDA_R_16BF;
    if (is_fp8(job->d.type))
        return has_16_bit_c && (job->d.type == CUDA_R_8F_E4M3 || wide_inputs);
    return job->c.type == job->d.type && (has_16_bit_c || job->c.type == CUDA_R_32F);
}

static cublasStatus_t check_types(const struct blas_job *job, const struct product_settings *settings)
{
    cudaDataType sum_type = sum_type_of(settings->computation);
    cudaDataType input = job->a.type, output = job->d.type;
    bool is_all_bytes = sum_type == CUDA_R_32I && input == CUDA_R_8I && output == CUDA_R_8I;

    if (has_fp8_inputs(job)) {
        REQUIRE(is_fp8_product(job, settings->computation), CUBLAS_STATUS_NOT_SUPPORTED);
    } else {
        REQUIRE(input == job->b.type && output == job->c.type, CUBLAS_STATUS_INVALID_VALUE);
        bool is_fast = settings->computation >= CUBLAS_COMPUTE_32F_FAST_16F;
        if (is_fast && input == CUDA_R_32F && output != input)
            refuse("%s from single precision into another type is not supported without a GPU", current_call->name);
        REQUIRE(is_all_bytes || is_usual_product(sum_type, input, output), CUBLAS_STATUS_NOT_SUPPORTED);
    }

    REQUIRE(settings->scalar_type == (is_all_bytes ? CUDA_R_32F : sum_type), CUBLAS_STATUS_INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_shapes(const struct blas_job *job)
{
    const struct blas_matrix *a = &job->a, *b = &job->b, *c = &job->c, *d = &job->d;
    REQUIRE(a->rows == d->rows && a->columns == b->rows && b->columns == d->columns, CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(c->rows == d->rows && c->columns == d->columns && c->is_by_rows == d->is_by_rows,
            CUBLAS_STATUS_INVALID_VALUE);

    // With a stride of zero, one line of C serves for all.
    REQUIRE(matrix_stride_fits(a) && matrix_stride_fits(b) && matrix_stride_fits(d), CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(matrix_stride_fits(c) || !c->stride, CUBLAS_STATUS_INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

// Before Blackwell, tensor cores take 8-bit elements only if those that are summed lie next to each other.
static cublasStatus_t check_tensor_cores(const struct blas_job *job, const struct product_settings *settings)
{
    bool needs_them = has_fp8_inputs(job) || sum_type_of(settings->computation) == CUDA_R_32I;
    if (needs_them && session()->model.architecture < BLACKWELL)
        REQUIRE(job->a.is_by_rows && !job->b.is_by_rows, CUBLAS_STATUS_NOT_SUPPORTED);

    if (has_fp8_inputs(job))
        REQUIRE((job->a.columns | job->a.stride | job->b.stride) % FP8_ALIGNMENT == 0, CUBLAS_STATUS_NOT_SUPPORTED);
    return CUBLAS_STATUS_SUCCESS;
}

static cudaDataType bias_type_for(const struct blas_job *job)
{
    if (job->d.type == CUDA_R_8I)
        return CUDA_R_32F;
    if (has_fp8_inputs(job) && job->c.type == CUDA_R_32F)
        return CUDA_R_16BF;
    return job->c.type;
}

static cublasStatus_t plan_bias(struct blas_job *job, const struct product_settings *settings)
{
    cudaDataType type = bias_type_for(job);
    if (settings->bias_type >= 0 && settings->bias_type != (int)type)
        return has_fp8_inputs(job) ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_INVALID_VALUE;
    REQUIRE(!job->d.is_by_rows, CUBLAS_STATUS_NOT_SUPPORTED);

    job->epilogue.bias = vector_of(settings->bias, type, job->d.rows, 1);
    job->epilogue.bias.batch_stride = settings->bias_batch_stride;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t plan_scales(struct blas_job *job, const struct product_settings *settings)
{
    if (settings->a_scale || settings->b_scale || settings->c_scale)
        REQUIRE(has_fp8_inputs(job), CUBLAS_STATUS_INVALID_VALUE);
    if (settings->d_scale || settings->largest)
        REQUIRE(is_fp8(job->d.type), CUBLAS_STATUS_INVALID_VALUE);
    if ((settings->scales_rows_of_a || settings->scales_columns_of_b) && job->batch_count > 1)
        refuse("%s on a batch with vectors of scales is not supported without a GPU", current_call->name);

    struct blas_epilogue *epilogue = &job->epilogue;
    epilogue->a_scale = vector_of(settings->a_scale, CUDA_R_32F, settings->scales_rows_of_a ? job->d.rows : 1, 1);
    epilogue->b_scale = vector_of(settings->b_scale, CUDA_R_32F, settings->scales_columns_of_b ? job->d.columns : 1, 1);
    epilogue->c_scale = vector_of(settings->c_scale, CUDA_R_32F, 1, 1);
    epilogue->d_scale = vector_of(settings->d_scale, CUDA_R_32F, 1, 1);
    epilogue->largest = vector_of(settings->largest, CUDA_R_32F, 1, 1);
    return CUBLAS_STATUS_SUCCESS;
}

static bool has_alpha_for_each_row(const struct product_settings *settings)
{
    return settings->pointer_mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
}

static cublasStatus_t plan_epilogue(struct blas_job *job, const struct product_settings *settings)
{
    if ((unsigned)settings->pointer_mode > CUBLAS_POINTER_MODE_DEVICE)
        REQUIRE(has_alpha_for_each_row(settings) && job->d.type == CUDA_R_8I && !job->d.is_by_rows,
                CUBLAS_STATUS_NOT_SUPPORTED);
    if (settings->has_bias || settings->activation != NO_ACTIVATION)
        REQUIRE(job->d.type != CUDA_R_32I, CUBLAS_STATUS_NOT_SUPPORTED);

    job->epilogue.activation = settings->activation;
    if (settings->has_bias)
        CHECK_BLAS(plan_bias(job, settings));
    return plan_scales(job, settings);
}

struct product_descriptors {
    const void *product;
    const void *a, *b, *c, *d;
};

// Makes a job that lacks only its factors and the addresses of its matrices.
static cublasStatus_t plan_product(struct product_descriptors given, struct product_settings *settings,
                                   struct blas_job *job)
{
    REQUIRE(given.product, CUBLAS_STATUS_INVALID_VALUE);
    *settings = read_product_settings(given.product);
    REQUIRE(settings->c_operation == CUBLAS_OP_N, CUBLAS_STATUS_NOT_SUPPORTED);

    int a_batches, b_batches, c_batches;
    *job = (struct blas_job){compute_product};
    CHECK_BLAS(read_layout(given.a, settings->a_operation, &job->a, &a_batches));
    CHECK_BLAS(read_layout(given.b, settings->b_operation, &job->b, &b_batches));
    CHECK_BLAS(read_layout(given.c ? given.c : given.d, CUBLAS_OP_N, &job->c, &c_batches));
    CHECK_BLAS(read_layout(given.d, CUBLAS_OP_N, &job->d, &job->batch_count));
    REQUIRE(a_batches == b_batches && b_batches == c_batches && c_batches == job->batch_count,
            CUBLAS_STATUS_INVALID_VALUE);

    CHECK_BLAS(check_shapes(job));
    CHECK_BLAS(check_types(job, settings));
    CHECK_BLAS(check_tensor_cores(job, settings));
    return plan_epilogue(job, settings);
}

// There is one algorithm, and it needs no workspace.
BLAS(cublasLtMatmulAlgoGetHeuristic, const struct blas_handle *blas, const void *product, const void *a, const void *b,
     const void *c, const void *d, const void *preference, int room, cublasLtMatmulHeuristicResult_t *results,
     int *count)
{
    REQUIRE_HANDLE(blas);
    REQUIRE(preference && room > 0 && results && count, CUBLAS_STATUS_INVALID_VALUE);
    *count = 0;

    struct product_settings settings;
    struct blas_job job;
    CHECK_BLAS(plan_product((struct product_descriptors){product, a, b, c, d}, &settings, &job));

    results[0] = (cublasLtMatmulHeuristicResult_t){.wavesCount = 1};
    *count = 1;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t read_factors(struct blas_job *job, const struct product_settings *settings, const void *alpha,
                                   const void *beta)
{
    if (!has_alpha_for_each_row(settings)) {
        CHECK_BLAS(factor_read(&job->alpha, alpha, settings->scalar_type, settings->pointer_mode));
        return factor_read(&job->beta, beta, settings->scalar_type, settings->pointer_mode);
    }

    REQUIRE(alpha, CUBLAS_STATUS_INVALID_VALUE);
    job->alpha.on_device = vector_of(alpha, settings->scalar_type, job->d.rows, 1);
    job->alpha.on_device.batch_stride = settings->alpha_batch_stride;
    return factor_read(&job->beta, beta, settings->scalar_type, CUBLAS_POINTER_MODE_HOST);
}

BLAS(cublasLtMatmul, const struct blas_handle *blas, const void *product, const void *alpha, const void *a,
     const void *a_layout, const void *b, const void *b_layout, const void *beta, const void *c, const void *c_layout,
     void *d, const void *d_layout, const void *algorithm, void *workspace, size_t workspace_size, CUstream stream)
{
    struct product_settings settings;
    struct blas_job job;
    REQUIRE_HANDLE(blas);
    CHECK_BLAS(
        plan_product((struct product_descriptors){product, a_layout, b_layout, c_layout, d_layout}, &settings, &job));
    REQUIRE(settings.has_bias == (settings.bias != NULL), CUBLAS_STATUS_INVALID_VALUE);
    CHECK_BLAS(read_factors(&job, &settings, alpha, beta));

    job.a.start = a;
    job.b.start = b;
    job.c.start = c;
    job.d.start = d;
    return job_submit(stream, &job);
}
