// A cuBLASLt handle and its descriptors. It checks itself. With an argument, it goes on to what needs a GPU.
// nvcc: -lcublasLt
#include <cassert>
#include <cstdio>
#include <cublasLt.h>

#define OK(call) assert((call) == CUBLAS_STATUS_SUCCESS)

int main(int count, char **)
{
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t layout;
    cublasLtMatmulPreference_t preference;
    cublasOperation_t transposed = CUBLAS_OP_T, operation;
    uint64_t workspace = 1 << 20, columns;
    size_t written;
    OK(cublasLtCreate(&handle));
    OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed));
    OK(cublasLtMatmulDescGetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &operation, sizeof operation, &written));
    assert(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, 1) ==
           CUBLAS_STATUS_INVALID_VALUE);
    OK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 8, 6, 8));
    OK(cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_COLS, &columns, sizeof columns, &written));
    OK(cublasLtMatmulPreferenceCreate(&preference));
    OK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace,
                                            sizeof workspace));
    assert(operation == CUBLAS_OP_T && columns == 6);
    cublasLtMatmulHeuristicResult_t best;
    if (count > 1) {
        cublasLtEpilogue_t gradient = CUBLASLT_EPILOGUE_BGRADA;
        OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &gradient, sizeof gradient));
        cublasLtMatmulAlgoGetHeuristic(handle, product, layout, layout, layout, layout, preference, 1, &best, &count);
    }
    OK(cublasLtMatmulPreferenceDestroy(preference));
    OK(cublasLtMatrixLayoutDestroy(layout));
    OK(cublasLtMatmulDescDestroy(product));
    OK(cublasLtDestroy(handle));
    puts("passed");
}
