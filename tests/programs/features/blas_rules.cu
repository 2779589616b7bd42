// cuBLAS's rules for arguments and types, and cuBLASLt's products. The numbers are small, so that results are exact.
// nvcc: -lcublas -lcublasLt
#include <cmath>
#include <cstdio>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <unistd.h>

// Prints the value of the last expression, which is often a status. Those before it prepare for it.
#define SHOW(...) fprintf(results, "%s: %.9g\n", #__VA_ARGS__, double((__VA_ARGS__)))

const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
const cudaDataType F64 = CUDA_R_64F, F32 = CUDA_R_32F, F16 = CUDA_R_16F, BF16 = CUDA_R_16BF, E4M3 = CUDA_R_8F_E4M3,
                   E5M2 = CUDA_R_8F_E5M2, I8 = CUDA_R_8I, I32 = CUDA_R_32I;
const int COUNT = 4096;
const float zero = 0, one = 1, two = 2;

static cublasHandle_t blas;
static cublasLtHandle_t light;
static void *workspace;
static FILE *results;

// Calls `visit` with a value of the C++ type that goes with the data type.
template <class Visitor> static void with_type(cudaDataType type, Visitor visit)
{
    switch (type) {
    case F64:
        return visit(double());
    case F32:
        return visit(float());
    case F16:
        return visit(half());
    case BF16:
        return visit(nv_bfloat16());
    case E4M3:
        return visit(__nv_fp8_e4m3());
    case E5M2:
        return visit(__nv_fp8_e5m2());
    case I8:
        return visit(int8_t());
    default:
        return visit(int());
    }
}

static void *numbers(cudaDataType type, int seed)
{
    void *device;
    with_type(type, [&](auto element) {
        decltype(element) host[COUNT];
        for (int i = 0; i < COUNT; i++)
            host[i] = decltype(element)(float((i * seed + i / 11) % 7 - 3));
        cudaMalloc(&device, sizeof host);
        cudaMemcpy(device, host, sizeof host, cudaMemcpyDefault);
    });
    return device;
}

// A sum that depends on the place of each element. GELU is not exact, so elements are taken to the nearest eighth.
static double digest(const void *device, cudaDataType type = F32)
{
    double sum = 0;
    with_type(type, [&](auto element) {
        decltype(element) host[COUNT];
        cudaMemcpy(host, device, sizeof host, cudaMemcpyDefault);
        for (int i = 0; i < COUNT; i++)
            sum += round(float(host[i]) * 8) * (i % 61 + 1);
    });
    return std::isnan(sum) ? NAN : sum;
}

template <class Number> static Number *on_device(Number value)
{
    Number *device;
    cudaMalloc(&device, sizeof value);
    cudaMemcpy(device, &value, sizeof value, cudaMemcpyDefault);
    return device;
}

struct scalar {
    alignas(16) char bytes[16] = {};
    scalar(cudaDataType type, float value)
    {
        with_type(type, [&](auto element) { *(decltype(element) *)bytes = decltype(element)(value); });
    }
};

static void arguments()
{
    float *a = (float *)numbers(F32, 2), *c = (float *)numbers(F32, 3), *nans = (float *)numbers(F32, 1), result;
    int index;
    cudaMemset(nans, 0xff, 16 * sizeof(float));

    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, &zero, nullptr, 4, nullptr, 4, &two, c, 4));
    SHOW(digest(c));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, &zero, nans, 4, nans, 4, &two, c, 4), digest(c));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 0, &one, nullptr, 4, nullptr, 4, &two, c, 4), digest(c));
    SHOW(cublasSgemm(blas, CUBLAS_OP_C, N, 4, 4, 4, &one, a, 4, a, 4, &zero, nans, 4), digest(nans));
    SHOW(cublasSgemm(blas, N, N, 0, 4, 4, &one, nullptr, 4, nullptr, 4, &one, nullptr, 4));
    SHOW(cublasSgemm(blas, cublasOperation_t('N'), N, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
    SHOW(cublasSgemm(blas, N, CUBLAS_OP_CONJG, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
    SHOW(cublasSgemm(blas, N, N, -1, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, &one, a, 3, a, 4, &zero, c, 4));
    SHOW(cublasSgemm(blas, N, N, 0, 4, 4, &one, a, 0, a, 4, &zero, c, 0));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 0, &one, a, 4, a, 0, &one, c, 4));
    SHOW(cublasSgemm(nullptr, N, N, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
    SHOW(cublasSgemmStridedBatched(blas, N, N, 4, 4, 4, &one, a, 4, 16, a, 4, 16, &zero, c, 4, 16, -1));

    SHOW(cublasSgemv(blas, N, 4, 4, &one, a, 3, a, 1, &zero, c, 1));
    SHOW(cublasSgemv(blas, N, -1, 4, &one, a, 4, a, 1, &zero, c, 1));
    SHOW(cublasSgemv(blas, N, 4, 4, &one, a, 4, a, 0, &zero, c, 1), digest(c));
    SHOW(cublasSgemv(blas, N, 4, 0, &one, a, 4, a, 1, &two, c, 1), digest(c));
    SHOW(cublasSgemv(blas, T, 4, 3, &one, a, 4, a, -2, &two, c, -1), digest(c));
    SHOW(cublasSgeam(blas, cublasOperation_t(7), N, 4, 4, &one, a, 4, &one, a, 4, c, 4));
    SHOW(cublasSgeam(blas, T, N, 4, 4, &one, c, 4, &one, a, 4, c, 4));
    SHOW(cublasSgeam(blas, N, N, 4, 4, &one, c, 5, &one, a, 4, c, 4));
    SHOW(cublasSgeam(blas, N, N, 4, 4, &two, c, 4, &zero, nullptr, 4, c, 4), digest(c));

    for (int step : {-1, 0}) {
        SHOW(result = -1, cublasSnrm2(blas, 4, a, step, &result), result);
        SHOW(result = -1, cublasSasum(blas, 4, a, step, &result), result);
        SHOW(index = -1, cublasIsamax(blas, 4, a, step, &index), index);
        SHOW(result = -1, cublasSdot(blas, 4, a, step, a + 4, 1, &result), result);
        SHOW(cublasSscal(blas, 4, &two, c, step), digest(c));
        SHOW(cublasSaxpy(blas, 4, &two, a, step, c, 1), digest(c));
        SHOW(cublasScopy(blas, 4, a, step, c, 1), digest(c));
    }
    SHOW(result = -1, cublasSdot(blas, -1, a, 1, a, 1, &result), result);
    SHOW(cublasSaxpy(blas, -1, &two, a, 1, c, 1));
    SHOW(cudaMemset(nans, 0xff, 4), cublasSscal(blas, 1, &zero, nans, 1), digest(nans));
    SHOW(cublasSetPointerMode(blas, cublasPointerMode_t(2)));
    SHOW(cublasSetVectorAsync(2, 4, a, 2, c, 3, 0), digest(c));
    SHOW(cublasSetVector(-1, 4, &one, 1, c, 1));
    SHOW(cublasSetVector(1, 4, &one, 0, c, 1));

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    float factor = 2;
    cudaStreamCreate(&stream);
    cublasSetStream(blas, stream);
    cublasSetWorkspace(blas, workspace, 1 << 25);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    SHOW(cublasSgemm(blas, N, T, 4, 4, 4, &factor, a, 4, a, 4, &one, c, 4));
    SHOW(cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&executable, graph), digest(c));
    SHOW(factor = 3, cudaGraphLaunch(executable, stream), cudaGraphLaunch(executable, stream), digest(c));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cublasSdot(blas, 4, a, 1, a, 1, &result));
    SHOW(cudaStreamEndCapture(stream, &graph));
    cublasSetStream(blas, 0);
}

// D = A B, on 32 by 16 and 16 by 48 elements unless it is changed.
struct product {
    cublasLtMatmulDesc_t description;
    cublasLtMatrixLayout_t layouts[4];
    cudaDataType d_type;
    void *data[4];
    scalar alpha, beta;
    const void *alpha_pointer = &alpha, *beta_pointer = &beta;

    product(cudaDataType a, cudaDataType b, cudaDataType c, cudaDataType d,
            cublasComputeType_t computation = CUBLAS_COMPUTE_32F, cudaDataType scale = F32,
            cublasOperation_t a_order = T)
        : d_type(d), data{numbers(a, 2), numbers(b, 3), numbers(c, 5), numbers(d, 4)}, alpha(scale, 2), beta(scale, 1)
    {
        cublasLtMatmulDescCreate(&description, computation, scale);
        set(CUBLASLT_MATMUL_DESC_TRANSA, a_order);
        cublasLtMatrixLayoutCreate(&layouts[0], a, a_order == T ? 16 : 32, a_order == T ? 32 : 16, 32);
        cublasLtMatrixLayoutCreate(&layouts[1], b, 16, 48, 16);
        cublasLtMatrixLayoutCreate(&layouts[2], c, 32, 48, 32);
        cublasLtMatrixLayoutCreate(&layouts[3], d, 32, 48, 32);
    }

    product(cudaDataType type = F32) : product(type, type, type, type) {}

    ~product()
    {
        for (void *matrix : data)
            cudaFree(matrix);
    }

    template <class Value> product &set(cublasLtMatmulDescAttributes_t attribute, Value value)
    {
        cublasLtMatmulDescSetAttribute(description, attribute, &value, sizeof value);
        return *this;
    }

    // `matrices` names them by their letters.
    template <class Value> product &lay(const char *matrices, cublasLtMatrixLayoutAttribute_t attribute, Value value)
    {
        for (; *matrices; matrices++)
            cublasLtMatrixLayoutSetAttribute(layouts[*matrices - 'A'], attribute, &value, sizeof value);
        return *this;
    }

    product &by_rows(const char *matrices)
    {
        return lay(matrices, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW)
            .lay(matrices, CUBLASLT_MATRIX_LAYOUT_LD, 48L);
    }

    product &in_batches()
    {
        return lay("ABCD", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2)
            .lay("ACD", CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 2048L);
    }

    product &with(cublasLtEpilogue_t epilogue, cudaDataType bias_type)
    {
        return set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue)
            .set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, numbers(bias_type, 6));
    }

    product &scalars(cublasLtPointerMode_t mode, const void *new_alpha, const void *new_beta)
    {
        alpha_pointer = new_alpha;
        beta_pointer = new_beta;
        return set(CUBLASLT_MATMUL_DESC_POINTER_MODE, mode);
    }

    product &without_c()
    {
        data[2] = nullptr;
        beta_pointer = &zero;
        return *this;
    }

    cublasStatus_t choose(cublasLtMatmulHeuristicResult_t *best, int wanted = 1)
    {
        cublasLtMatmulPreference_t preference;
        uint64_t room = 1 << 25;
        int found;
        cublasLtMatmulPreferenceCreate(&preference);
        cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, sizeof room);
        return cublasLtMatmulAlgoGetHeuristic(light, description, layouts[0], layouts[1], layouts[2], layouts[3],
                                              preference, wanted, best, &found);
    }

    // Prints the status of the search for an algorithm, that of the product, and the digest of D.
    void show(const char *text)
    {
        cublasLtMatmulHeuristicResult_t best;
        cublasStatus_t search = choose(&best);
        cublasStatus_t status = cublasLtMatmul(light, description, alpha_pointer, data[0], layouts[0], data[1],
                                               layouts[1], beta_pointer, data[2], layouts[2], data[3], layouts[3],
                                               search ? nullptr : &best.algo, workspace, 1 << 25, 0);
        fprintf(results, "%s: %d %d %.0f\n", text, search, status, status ? 0 : digest(data[3], d_type));
    }
};

#define MULTIPLY(...) (__VA_ARGS__).show(#__VA_ARGS__)

static void types()
{
    const struct {
        cublasComputeType_t type;
        cudaDataType scale;
    } computations[] = {{CUBLAS_COMPUTE_16F, F16}, {CUBLAS_COMPUTE_32F, F32}, {CUBLAS_COMPUTE_32F_PEDANTIC, F32},
                        {CUBLAS_COMPUTE_64F, F64}, {CUBLAS_COMPUTE_32I, I32}, {CUBLAS_COMPUTE_32I, F32}};
    for (auto computation : computations) {
        for (cudaDataType in : {F64, F32, F16, BF16, I8, E4M3}) {
            fprintf(results, "computing %d with scalars %d from %d:", computation.type, computation.scale, in);
            for (cudaDataType out : {F64, F32, F16, BF16, I8, I32}) {
                product p(in, in, out, out, computation.type, computation.scale);
                cublasLtMatmulHeuristicResult_t best;
                cublasStatus_t status =
                    cublasGemmEx(blas, T, N, 32, 48, 16, &p.alpha, p.data[0], in, 32, p.data[1], in, 16, &p.beta,
                                 p.data[2], out, 32, computation.type, CUBLAS_GEMM_DEFAULT);
                fprintf(results, " %d/%d", status, p.choose(&best));
            }
            fputs("\n", results);
        }
    }
}

static void products()
{
    MULTIPLY(product());
    MULTIPLY(product(F16));
    MULTIPLY(product(BF16));
    MULTIPLY(product(F16, F16, F16, F16, CUBLAS_COMPUTE_16F, F16));
    MULTIPLY(product(F16, F16, F16, F16, CUBLAS_COMPUTE_16F, F32));
    MULTIPLY(product(F16, F16, F16, F16, CUBLAS_COMPUTE_32F, F16));
    MULTIPLY(product(F64, F64, F64, F64, CUBLAS_COMPUTE_64F, F64, N));
    MULTIPLY(product(I8, I8, I32, I32, CUBLAS_COMPUTE_32I, I32));
    MULTIPLY(product(I8, I8, I32, I32, CUBLAS_COMPUTE_32I, I32, N));
    MULTIPLY(product(I8, I8, I8, I8, CUBLAS_COMPUTE_32I, F32));
    MULTIPLY(product(I8, I8, I8, I8, CUBLAS_COMPUTE_32I, F32)
                 .scalars(CUBLASLT_POINTER_MODE_DEVICE, on_device(4.5f), on_device(0.f)));
    MULTIPLY(product(F16, BF16, F32, F32));
    MULTIPLY(product(F16, F16, F16, F32));
    MULTIPLY(product().without_c());

    MULTIPLY(product().by_rows("ABCD"));
    MULTIPLY(product().by_rows("A"));
    MULTIPLY(product().by_rows("CD"));
    MULTIPLY(product().by_rows("D"));
    MULTIPLY(product().lay("D", CUBLASLT_MATRIX_LAYOUT_LD, 40L));
    MULTIPLY(product().lay("A", CUBLASLT_MATRIX_LAYOUT_LD, 8L));
    MULTIPLY(product().lay("C", CUBLASLT_MATRIX_LAYOUT_LD, 0L));
    MULTIPLY(product().lay("B", CUBLASLT_MATRIX_LAYOUT_ROWS, 8L));
    MULTIPLY(product().lay("C", CUBLASLT_MATRIX_LAYOUT_COLS, 8L));
    MULTIPLY(product(F32, F32, F32, F32, CUBLAS_COMPUTE_32F_FAST_TF32));
    MULTIPLY(product().lay("AB", CUBLASLT_MATRIX_LAYOUT_ROWS, 0L));
    MULTIPLY(product().set(CUBLASLT_MATMUL_DESC_TRANSC, T));
    MULTIPLY(product().in_batches());
    MULTIPLY(product().in_batches().lay("B", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1));

    MULTIPLY(product().with(CUBLASLT_EPILOGUE_BIAS, F32));
    MULTIPLY(product().with(CUBLASLT_EPILOGUE_RELU, F32));
    MULTIPLY(product(F16).with(CUBLASLT_EPILOGUE_RELU_BIAS, F16));
    MULTIPLY(product().set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU));
    MULTIPLY(product().set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU));
    MULTIPLY(product(BF16).with(CUBLASLT_EPILOGUE_GELU_BIAS, BF16));
    MULTIPLY(product(F16, F16, F32, F32).with(CUBLASLT_EPILOGUE_BIAS, F32));
    MULTIPLY(product(F16).with(CUBLASLT_EPILOGUE_BIAS, F32).set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, F32));
    MULTIPLY(product(F64, F64, F64, F64, CUBLAS_COMPUTE_64F, F64).with(CUBLASLT_EPILOGUE_RELU_BIAS, F64));
    MULTIPLY(product(I8, I8, I32, I32, CUBLAS_COMPUTE_32I, I32).with(CUBLASLT_EPILOGUE_BIAS, I32));
    MULTIPLY(product(I8, I8, I8, I8, CUBLAS_COMPUTE_32I, F32).with(CUBLASLT_EPILOGUE_RELU_BIAS, F32));
    MULTIPLY(product().by_rows("ABCD").with(CUBLASLT_EPILOGUE_BIAS, F32));
    MULTIPLY(product().by_rows("ABCD").set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU));
    MULTIPLY(product().by_rows("A").with(CUBLASLT_EPILOGUE_BIAS, F32));
    MULTIPLY(product().in_batches().with(CUBLASLT_EPILOGUE_BIAS, F32).set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 32L));

    void *vector = numbers(F32, 3);
    MULTIPLY(product().scalars(CUBLASLT_POINTER_MODE_DEVICE, on_device(3.f), on_device(2.f)));
    MULTIPLY(product().scalars(CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST, vector, &two));
    for (cudaDataType type : {F16, I8}) {
        auto computation = type == I8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F;
        auto fresh = [&] { return product(type, type, type, type, computation); };
        MULTIPLY(fresh().scalars(CUBLASLT_POINTER_MODE_DEVICE_VECTOR, vector, numbers(F32, 4)));
        MULTIPLY(fresh().scalars(CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO, vector, nullptr));
        MULTIPLY(fresh().scalars(CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST, vector, &two));
    }
    MULTIPLY(product().set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, on_device(2.f)));

    MULTIPLY(product(E4M3, E5M2, BF16, BF16));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16).by_rows("CD"));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16, CUBLAS_COMPUTE_32F, F32, N).by_rows("A"));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16).set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, on_device(2.f)));
    MULTIPLY(
        product(E4M3, E4M3, F32, F32).with(CUBLASLT_EPILOGUE_BIAS, F32).set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, F32));
    MULTIPLY(product(E5M2, E4M3, F16, E5M2));
    MULTIPLY(product(E5M2, E5M2, BF16, BF16));
    MULTIPLY(product(E4M3, E4M3, BF16, E5M2));
    MULTIPLY(product(E4M3, E4M3, F32, E4M3));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16, CUBLAS_COMPUTE_32F, F32, N));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16).lay("AB", CUBLASLT_MATRIX_LAYOUT_ROWS, 8L));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16).lay("A", CUBLASLT_MATRIX_LAYOUT_LD, 24L));
    MULTIPLY(product(E4M3, E4M3, F32, F32).with(CUBLASLT_EPILOGUE_BIAS, BF16));
    MULTIPLY(product(E4M3, E4M3, F16, E4M3).with(CUBLASLT_EPILOGUE_RELU_BIAS, F16));
    MULTIPLY(product(E4M3, E4M3, F32, F32)
                 .set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, on_device(2.f))
                 .set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, on_device(.25f)));
    MULTIPLY(product(E4M3, E4M3, F16, F16).set(CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, on_device(2.f)));
    MULTIPLY(product(E4M3, E4M3, F16, F16).set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, on_device(2.f)));
    MULTIPLY(product(E4M3, E4M3, BF16, BF16)
                 .without_c()
                 .set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, vector)
                 .set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, numbers(F32, 5))
                 .set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
                 .set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F));

    float *largest = on_device(1000.f), found;
    MULTIPLY(product(E4M3, E4M3, F16, E4M3)
                 .set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, on_device(8.f))
                 .set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, largest));
    SHOW(cudaMemcpy(&found, largest, sizeof found, cudaMemcpyDefault), found);
    MULTIPLY(product(E4M3, E4M3, F16, F16).set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, largest));
    SHOW(product().choose(nullptr, 0));
    MULTIPLY(product().set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
}

int main()
{
    // cuBLAS prints remarks of its own about bad arguments, which are not compared.
    results = fdopen(dup(STDOUT_FILENO), "w");
    freopen("/dev/null", "w", stdout);

    cublasCreate(&blas);
    cublasLtCreate(&light);
    cudaMalloc(&workspace, 1 << 25);

    arguments();
    types();
    products();
}
