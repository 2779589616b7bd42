// Other styles of kernel than kernels.cu has, so that tuning stays general. It prints what kernels.cu does.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int WIDTH = 1024, ROWS = 2048, CELLS = WIDTH * ROWS;

struct Vector {
    float x, y, z;
    __host__ __device__ Vector operator-(const Vector &other) const { return {x - other.x, y - other.y, z - other.z}; }
    __host__ __device__ float dot(const Vector &other) const { return x * other.x + y * other.y + z * other.z; }
};

__host__ __device__ float nearest_at(const float *in, int i)
{
    const Vector *points = (const Vector *)in;
    float best = INFINITY;
    for (int j = 1; j <= 8; j++) {
        Vector gap = points[i / 4 + j] - points[i / 4];
        best = fminf(best, gap.dot(gap));
    }
    return best;
}

__host__ __device__ float search_at(const float *in, int i)
{
    int low = 0, high = 1 << 16;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        (in[middle] + middle * 8 <= in[i] * 60000 ? low : high) = middle;
    }
    return low;
}

__global__ void nearest(float *out, const float *in)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = nearest_at(in, i);
}

__global__ void search(float *out, const float *in)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = search_at(in, i);
}

__global__ void softmax(float *out, const float *in)
{
    const float *row = in + blockIdx.x * WIDTH;
    float sum = 0;
    for (int i = threadIdx.x; i < WIDTH; i += 32)
        sum += expf(row[i]);
    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, step);
    for (int i = threadIdx.x; i < WIDTH; i += 32)
        out[blockIdx.x * WIDTH + i] = expf(row[i]) / sum;
}

__global__ void transpose(float *out, const float *in)
{
    __shared__ float tile[32][33];
    for (int y = threadIdx.y; y < 32; y += 8)
        tile[y][threadIdx.x] = in[(blockIdx.y * 32 + y) * WIDTH + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        out[(blockIdx.x * 32 + y) * ROWS + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

template <class Work> double milliseconds(Work work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

static std::vector<float> in(CELLS), expected(CELLS), actual(CELLS);
static float *d_in, *d_out;

template <class Device, class Host> bool compare(const char *name, int outputs, Device device, Host host)
{
    double device_ms = milliseconds([&] { device(), cudaDeviceSynchronize(); });
    double host_ms = milliseconds([&] { host(in.data(), expected.data()); });
    bool ok = cudaMemcpy(actual.data(), d_out, outputs * sizeof(float), cudaMemcpyDeviceToHost) == cudaSuccess;
    for (int i = 0; i < outputs; i++)
        ok &= fabsf(actual[i] - expected[i]) <= 1e-4f * fabsf(expected[i]);
    printf("%-10s %10.2f %10.2f %s\n", name, device_ms, host_ms, ok ? "ok" : "WRONG");
    return ok;
}

int main()
{
    const int some = CELLS / 4;
    unsigned seed = 1;
    for (float &value : in)
        value = ((seed = seed * 1664525u + 1013904223u) >> 24) / 32.0f;
    cudaMalloc(&d_in, CELLS * sizeof(float)), cudaMalloc(&d_out, CELLS * sizeof(float));
    cudaMemcpy(d_in, in.data(), CELLS * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(d_out, 0, CELLS * sizeof(float));
    bool ok = compare("nearest", some, [] { nearest<<<some / 256, 256>>>(d_out, d_in); }, [](float *from, float *to) {
        for (int i = 0; i < some; i++)
            to[i] = nearest_at(from, i);
    });
    ok &= compare("search", some, [] { search<<<some / 256, 256>>>(d_out, d_in); }, [](float *from, float *to) {
        for (int i = 0; i < some; i++)
            to[i] = search_at(from, i);
    });
    ok &= compare("softmax", CELLS, [] { softmax<<<ROWS, 32>>>(d_out, d_in); }, [](float *from, float *to) {
        for (int row = 0; row < CELLS; row += WIDTH) {
            float sum = 0;
            for (int i = row; i < row + WIDTH; i++)
                sum += expf(from[i]);
            for (int i = row; i < row + WIDTH; i++)
                to[i] = expf(from[i]) / sum;
        }
    });
    ok &= compare("transpose", CELLS, [] { transpose<<<dim3(WIDTH / 32, ROWS / 32), dim3(32, 8)>>>(d_out, d_in); },
                  [](float *from, float *to) {
        for (int i = 0; i < CELLS; i++)
            to[i % WIDTH * ROWS + i / WIDTH] = from[i];
    });
    return !ok;
}
