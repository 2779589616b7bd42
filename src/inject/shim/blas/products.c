// Multiplies matrices, and says which types can be multiplied.
#include "inject/shim/blas/products.h"

#include "inject/shim/connection.h"

// These are CBLAS's values.
enum { COLUMN_MAJOR = 102, NOT_TRANSPOSED = 111 };

cudaDataType sum_type_of(int computation)
{
    switch (computation) {
    case CUDA_R_16F:
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        return CUDA_R_16F;
    case CUDA_R_32F:
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
        return CUDA_R_32F;
    case CUDA_R_64F:
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
        return CUDA_R_64F;
    case CUDA_R_32I:
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
        return CUDA_R_32I;
    default:
        refuse("%s with the compute type %d is not supported without a GPU", current_call->name, computation);
    }
}

bool is_usual_product(cudaDataType sum_type, cudaDataType input, cudaDataType output)
{
    if (sum_type == CUDA_R_32I)
        return input == CUDA_R_8I && output == CUDA_R_32I;
    if (sum_type != CUDA_R_32F)
        return input == sum_type && output == sum_type;

    if (input == CUDA_R_16F || input == CUDA_R_16BF)
        return output == input || output == CUDA_R_32F;
    return (input == CUDA_R_32F || input == CUDA_R_8I) && output == CUDA_R_32F;
}

// The result as it is being worked out, by columns.
struct partial_result {
    double *elements;
    size_t rows, columns;
};

static void multiply(const struct blas_job *job, const struct blas_turn *turn, struct partial_result result)
{
    void (*gemm)(int, int, int, int, int, int, double, double *, int, double *, int, double, double *, int) =
        openblas_function(turn, "cblas_dgemm");
    AUTO_FREE double *a = matrix_load(turn, &job->a);
    AUTO_FREE double *b = matrix_load(turn, &job->b);

    int m = (int)result.rows, n = (int)result.columns, k = (int)job->a.columns;
    gemm(COLUMN_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, m, n, k, 1, a, m, b, k, 0, result.elements, m);
}

static void scale_all(struct partial_result result, double factor)
{
    for (size_t i = 0; i < result.rows * result.columns; i++)
        result.elements[i] *= factor;
}

// The vector may be missing, or have one element for all.
static void scale_lines(const struct blas_turn *turn, struct partial_result result, const struct blas_matrix *vector,
                        bool scales_rows)
{
    if (!vector->start)
        return;

    AUTO_FREE double *factors = matrix_load(turn, vector);
    if (vector->columns == 1) {
        scale_all(result, factors[0]);
        return;
    }

    for (size_t column = 0; column < result.columns; column++)
        for (size_t row = 0; row < result.rows; row++)
            result.elements[column * result.rows + row] *= factors[scales_rows ? row : column];
}

// If alpha is zero, A and B need not exist.
static void add_product(const struct blas_job *job, const struct blas_turn *turn, struct partial_result result)
{
    bool has_alpha_for_each_row = job->alpha.on_device.columns > 1;
    double alpha = has_alpha_for_each_row ? 1 : factor_load(turn, &job->alpha);
    if (alpha == 0 || !job->a.columns)
        return;

    multiply(job, turn, result);
    scale_all(result, alpha);
    if (has_alpha_for_each_row)
        scale_lines(turn, result, &job->alpha.on_device, true);
    scale_lines(turn, result, &job->epilogue.a_scale, true);
    scale_lines(turn, result, &job->epilogue.b_scale, false);
}

static void add_c(const struct blas_job *job, const struct blas_turn *turn, struct partial_result result, double beta)
{
    AUTO_FREE double *c = matrix_load(turn, &job->c);
    beta *= factor_load(turn, &(struct blas_factor){1, job->epilogue.c_scale});
    for (size_t i = 0; i < result.rows * result.columns; i++)
        result.elements[i] += beta * c[i];
}

static void add_bias(const struct blas_job *job, const struct blas_turn *turn, struct partial_result result)
{
    AUTO_FREE double *bias = matrix_load(turn, &job->epilogue.bias);
    for (size_t i = 0; i < result.rows * result.columns; i++)
        result.elements[i] += bias[i % result.rows];
}

// cuBLASLt's GELU is the usual approximation by tanh.
static void activate(enum activation activation, const struct blas_turn *turn, struct partial_result result)
{
    const double root_of_two_over_pi = 0.7978845608028654, cubic_factor = 0.044715;
    double (*hyperbolic_tangent)(double) = openblas_function(turn, "tanh");

    for (size_t i = 0; i < result.rows * result.columns; i++) {
        double x = result.elements[i];
        if (activation == ACTIVATION_GELU)
            result.elements[i] = x / 2 * (1 + hyperbolic_tangent(root_of_two_over_pi * (x + cubic_factor * x * x * x)));
        else if (x < 0)
            result.elements[i] = 0;
    }
}

// Gives the largest magnitude in the result, before that was scaled.
static double compute_batch(const struct blas_job *job, const struct blas_turn *turn)
{
    AUTO_FREE double *elements = matrix_allocate(turn, &job->d);
    size_t rows = (size_t)job->a.rows;
    struct partial_result result = {elements, rows, matrix_count(&job->d) / rows};
    add_product(job, turn, result);

    // If beta is zero, C need not exist.
    double beta = factor_load(turn, &job->beta);
    if (beta != 0)
        add_c(job, turn, result, beta);
    if (job->epilogue.bias.start)
        add_bias(job, turn, result);
    if (job->epilogue.activation != NO_ACTIVATION)
        activate(job->epilogue.activation, turn, result);

    double largest = 0;
    for (size_t i = 0; i < matrix_count(&job->d); i++)
        largest = MAX(__builtin_fabs(elements[i]), largest);

    scale_lines(turn, result, &job->epilogue.d_scale, true);
    matrix_store(turn, &job->d, elements, beta != 0 && job->c.start == job->d.start);
    return largest;
}

void compute_product(const struct blas_job *job, struct blas_turn *turn)
{
    if (!matrix_count(&job->d))
        return;

    double largest = 0;
    for (turn->batch = 0; turn->batch < job->batch_count; turn->batch++) {
        double largest_of_batch = compute_batch(job, turn);
        largest = MAX(largest_of_batch, largest);
    }

    if (job->epilogue.largest.start)
        matrix_store(turn, &job->epilogue.largest, &largest, false);
}
