// The cuBLAS calls that people check their kernels against, done on the CPU by OpenBLAS.
//
// A call that computes makes a *job*, which is work like any other and so can be captured into a graph. The thread
// that submits a job waits for its turn in the stream, and then does it.
#pragma once

#include "cuda/streams.h"
#include "inject/shim/blas/operands.h"
#include "inject/shim/calls.h"
#include "inject/shim/handles.h"

// cuBLASLt has the same handles.
struct blas_handle {
    CUstream stream;
    int math_mode;
    int atomics_mode;
    cublasPointerMode_t pointer_mode;
};

// Defines a call. cuBLAS has statuses of its own, and a failure is not reported to the checks.
#define BLAS(name, ...) \
    static cublasStatus_t name(__VA_ARGS__); \
    ENTRY_POINT(name, name); \
    static cublasStatus_t name(__VA_ARGS__)

#define REQUIRE_HANDLE(blas) REQUIRE(handle_is(HANDLE_BLAS, blas), CUBLAS_STATUS_NOT_INITIALIZED)

// Returns the call's status unless it is CUBLAS_STATUS_SUCCESS.
#define CHECK_BLAS(call) \
    do { \
        cublasStatus_t status_ = (call); \
        REQUIRE(status_ == CUBLAS_STATUS_SUCCESS, status_); \
    } while (0)

// A number that is known when the call is made, or else a vector in device memory, which may have just one element.
struct blas_factor {
    double value;
    struct blas_matrix on_device;
};

enum activation { NO_ACTIVATION, ACTIVATION_RELU, ACTIVATION_GELU };

// What cuBLASLt adds to a product. A part that is all zeros is left out.
struct blas_epilogue {
    struct blas_matrix a_scale, b_scale; // One for all, or one for each row of A and each column of B.
    struct blas_matrix c_scale, d_scale;
    struct blas_matrix bias; // One for each row.
    enum activation activation;
    struct blas_matrix largest; // It receives the largest magnitude in D before that is scaled.
};

struct blas_job {
    void (*compute)(const struct blas_job *job, struct blas_turn *turn);
    const char *call;
    int batch_count;

    // The result goes to `d`, unless the job gives one number and has a place for it on the host.
    struct blas_matrix a, b, c, d;
    double *host_result;

    struct blas_factor alpha, beta;
    struct blas_epilogue epilogue;
};

// Stops the program if OpenBLAS is not installed. The C library's mathematical functions are found here too.
void *openblas_function(const struct blas_turn *turn, const char *name);

// Stops the program unless the shim models the type.
void require_modelled_type(cudaDataType type);

// Fails if the pointer is null.
cublasStatus_t factor_read(struct blas_factor *factor, const void *pointer, cudaDataType type,
                           cublasPointerMode_t mode);

// This is for a factor that is one number.
double factor_load(const struct blas_turn *turn, const struct blas_factor *factor);

cublasStatus_t job_submit(CUstream stream, struct blas_job *job);

// Submits a job that gives one number, to where the handle's pointer mode says that `result` lies.
cublasStatus_t job_submit_for_number(const struct blas_handle *blas, struct blas_job *job, void *result,
                                     cudaDataType type);

// Such a job ends with this.
void job_give_number(const struct blas_job *job, const struct blas_turn *turn, double number);
