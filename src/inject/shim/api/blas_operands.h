// The vectors and matrices of cuBLAS calls, which lie in device memory. A `reach_` function gives the address at which
// the shim can read and write one, and stops the program if it is not all inside one allocation.
#pragma once

#include "base/memory.h"
#include "cuda/blas.h"

// Its columns lie `stride` elements apart, or its rows if it is transposed.
struct blas_matrix {
    const void *start;
    cudaDataType type;
    int stride;
    long long batch_stride; // The elements from one matrix of a batch to the next.
    bool transposed;
};

// A matrix as OpenBLAS can use it, which has no 16-bit types.
struct matrix_view {
    void *elements;     // They are those in `in_memory` or those in `widened`.
    uint8_t *in_memory; // The matrix itself.
    float *widened;     // A copy in single precision, or null.
    size_t count;       // It includes the gaps between columns.
};

double read_number(const void *at, cudaDataType type);
void write_number(void *at, cudaDataType type, double value);

void *reach_elements(const void *pointer, size_t count, cudaDataType type);
void *reach_vector(const void *pointer, int count, int step, cudaDataType type);
void *reach_matrix(struct blas_matrix matrix, int rows, int columns, int batch);

// `start` has been reached. A negative step goes from the end.
double vector_element(const uint8_t *start, cudaDataType type, int count, int step, int index);

bool matrix_stride_fits(struct blas_matrix matrix, int rows, int columns);

// In bytes.
size_t matrix_offset(struct blas_matrix matrix, size_t row, size_t column);

struct matrix_view matrix_view_open(struct blas_matrix matrix, int rows, int columns, int batch);
void matrix_view_write_back(const struct matrix_view *view, struct blas_matrix matrix, int rows);
void matrix_view_close(struct matrix_view *view);
