// The one job behind every product of matrices: D = activation(alpha A B + beta C + bias).
#pragma once

#include "inject/shim/blas/jobs.h"

// A has as many rows as D, and B as many elements as fit. So B, C and D may be vectors.
void compute_product(const struct blas_job *job, struct blas_turn *turn);

// The type in which a computation adds up. `computation` is a cublasComputeType_t, or in older programs a
// cudaDataType. Stops the program if the shim does not model it.
cudaDataType sum_type_of(int computation);

// Whether both libraries multiply matrices of the type `input` into one of the type `output`.
bool is_usual_product(cudaDataType sum_type, cudaDataType input, cudaDataType output);

static inline bool is_fp8(cudaDataType type)
{
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}
