// The vectors and matrices of cuBLAS calls, which lie in device memory. The shim computes on dense copies of them in
// double precision, which holds every type exactly, so a result is rounded once.
//
// Each load and store takes its turn in the stream, and that is how the checks learn of it. One that is not all inside
// one allocation stops the program.
#pragma once

#include "base/memory.h"
#include "cuda/blas.h"

struct shim_stream;

// A matrix as a call uses it, after any transposition. A vector is a matrix with one row.
struct blas_matrix {
    const void *start;
    cudaDataType type;
    int64_t rows, columns;
    int64_t stride;       // The elements from one column to the next, or from row to row if it is stored by rows.
    bool is_by_rows;      // A transposed matrix is.
    bool is_reversed;     // Its columns are stored last first, as those of a vector with a negative step are.
    bool is_list;         // `start` is an array in device memory, with a pointer to each matrix of the batch.
    int64_t batch_stride; // Otherwise, the elements from one matrix of a batch to the next.
};

// Where a call's loads and stores take place.
struct blas_turn {
    const char *call;
    const struct request *request; // It says where the call came from.
    const struct shim_stream *stream;
    int batch;
};

// Gives zero for a type that the shim does not model.
size_t element_size(cudaDataType type);

double read_number(const void *at, cudaDataType type);
void write_number(void *at, cudaDataType type, double value);

struct blas_matrix vector_of(const void *start, cudaDataType type, int64_t count, int64_t step);

// `rows` and `columns` are those after the operation.
struct blas_matrix matrix_of(const void *start, cudaDataType type, int64_t rows, int64_t columns, int64_t stride,
                             cublasOperation_t operation);

bool matrix_stride_fits(const struct blas_matrix *matrix);

static inline size_t matrix_count(const struct blas_matrix *matrix)
{
    return (size_t)matrix->rows * (size_t)matrix->columns;
}

// Gives zeros, one for each element and at least one. The caller frees them.
double *matrix_allocate(const struct blas_turn *turn, const struct blas_matrix *matrix);

// Gives the elements by columns, with no gaps. The caller frees them.
double *matrix_load(const struct blas_turn *turn, const struct blas_matrix *matrix);

// With `is_update`, each new element depends on the old one, so one that was never written still counts as unwritten.
void matrix_store(const struct blas_turn *turn, const struct blas_matrix *matrix, const double *elements,
                  bool is_update);
