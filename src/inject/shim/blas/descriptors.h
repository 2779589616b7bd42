// Reads cuBLASLt's descriptors. They need no GPU, so NVIDIA's own code keeps them, and the shim asks it what they hold.
// What the shim does not model stops the program here.
#pragma once

#include "inject/shim/blas/jobs.h"

struct product_settings {
    int computation; // A cublasComputeType_t.
    cudaDataType scalar_type;
    int pointer_mode;
    int64_t alpha_batch_stride;
    cublasOperation_t a_operation, b_operation, c_operation;

    enum activation activation;
    bool has_bias;
    const void *bias;
    int bias_type; // A cudaDataType, or negative for the default.
    int64_t bias_batch_stride;

    const void *a_scale, *b_scale, *c_scale, *d_scale;
    bool scales_rows_of_a, scales_columns_of_b; // Otherwise one scale serves all.
    const void *largest;
};

struct product_settings read_product_settings(const void *descriptor);

// The matrix has no start yet. It fails if the sizes make no sense.
cublasStatus_t read_layout(const void *descriptor, cublasOperation_t operation, struct blas_matrix *matrix,
                           int *batch_count);
