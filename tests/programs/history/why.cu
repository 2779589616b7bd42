// Values with histories of many shapes. Each kernel's result is copied to the host, and `main` then stops at @end.
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>

constexpr int N = 32, TILE = 8;

__global__ void multiply(const float *a, const float *b, float *c)
{
    __shared__ float rows[TILE][TILE], columns[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0; // @zero
    for (int first = 0; first < N; first += TILE) {
        rows[y][x] = a[row * N + first + x]; // @stage
        columns[y][x] = b[(first + y) * N + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += rows[y][k] * columns[k][x]; // @turn
        __syncthreads();
    }
    c[row * N + column] = sum; // @product
}

__global__ void reduce(const int *in, int *total)
{
    __shared__ int partial[64];
    int t = threadIdx.x;
    partial[t] = in[blockIdx.x * 64 + t]; // @leaf
    __syncthreads();
    for (int half = 32; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half]; // @pair
        __syncthreads();
    }
    if (t == 0)
        atomicAdd(total, partial[0]); // @atomic
}

__global__ void greatest(const int *in, int *out)
{
    int best = in[64 + threadIdx.x]; // @own
    for (int distance = 16; distance > 0; distance /= 2)
        best = max(best, __shfl_down_sync(~0u, best, distance)); // @shuffle
    if (threadIdx.x == 0)
        *out = best;
}

struct Particle {
    float position, speed;
};

__device__ float square(float v)
{
    return v * v; // @square
}

__global__ void move(Particle *particles, __half *energy, float dt)
{
    Particle p = particles[threadIdx.x]; // @fetch
    float push = p.speed > 2 ? p.speed : dt; // @choose
    p.position += push * dt; // @advance
    particles[threadIdx.x] = p;
    energy[threadIdx.x] = __float2half(square(p.speed) / 2); // @energy
}

__global__ void exponentiate(const float *scores, float *weights)
{
    weights[threadIdx.x] = expf(scores[threadIdx.x]); // @exp
}

__global__ void normalize(const float *weights, float *shares)
{
    float total = 0;
    for (int k = 0; k < N; k++)
        total += weights[k]; // @total
    shares[threadIdx.x] = weights[threadIdx.x] / total; // @share
}

__global__ void faults(const float *x, float *out)
{
    out[0] = x[0] / x[0]; // @undefined
    out[1] = sqrtf(x[0] - x[1]) + x[2]; // @root
    out[2] = x[1] / x[0]; // @pole
}

__global__ void decay(float *state, int step)
{
    float v = state[threadIdx.x];
    v = v * 0.5f + (step == 5 && threadIdx.x == 3 ? 4096 : 1); // @decay
    state[threadIdx.x] = v;
}

__global__ void count(int *counter, int step)
{
    *counter += step == 7 ? 500 : 2; // @count
}

__global__ void add_up(const float *some, float *out)
{
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += some[k]; // @gap
    *out = sum * 2;
}

struct Clip {
    __device__ float operator()(float v) const { return v > 1 ? -1 : v; }
};

__global__ void clip(const float *x, float *out)
{
    *out = Clip()(x[2]);
}

template <typename T> T *upload(const T *values, int count)
{
    T *memory;
    cudaMalloc(&memory, count * sizeof(T));
    cudaMemcpy(memory, values, count * sizeof(T), cudaMemcpyHostToDevice); // @upload
    return memory;
}

float host_a[N * N], host_b[N * N], host_c[N * N], host_scores[N], host_x[N] = {0, 1, 2};
int host_in[256];
Particle host_particles[N];

int main(int argc, char **argv)
{
    for (int i = 0; i < N * N; i++) {
        host_a[i] = 1 + i % 3;
        host_b[i] = 1 + i % 5;
    }
    host_a[9 * N + 21] = 7000;
    for (int i = 0; i < 256; i++)
        host_in[i] = i == 77 ? 9000 : i % 7;
    for (int i = 0; i < N; i++) {
        host_scores[i] = i == 11 ? 100 : 1;
        host_particles[i] = {10.0f * i, 1.0f * i};
    }

    float *a = upload(host_a, N * N), *b = upload(host_b, N * N), *c = upload(host_c, N * N);
    multiply<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(a, b, c);
    cudaMemcpy(host_c, c, sizeof host_c, cudaMemcpyDeviceToHost); // @download

    int *in = upload(host_in, 256), *results;
    cudaMalloc(&results, 3 * sizeof(int));
    cudaMemset(results, 0, 3 * sizeof(int)); // @clear
    reduce<<<4, 64>>>(in, results);
    greatest<<<1, 32>>>(in, results + 1);

    Particle *particles = upload(host_particles, N);
    __half *energy;
    cudaMalloc(&energy, N * sizeof(__half));
    move<<<1, N>>>(particles, energy, 0.25f);

    float *scores = upload(host_scores, N), *weights = upload(host_x, N), *shares = upload(host_x, N);
    exponentiate<<<1, N>>>(scores, weights);
    normalize<<<1, N>>>(weights, shares);

    float *x = upload(host_x, N), *bad = upload(host_x, N), *state = upload(host_x, N);
    faults<<<1, 1>>>(x, bad);
    for (int step = 0; step < 20; step++)
        decay<<<1, N>>>(state, step);
    for (int step = 0; step < (argc > 1 ? atoi(argv[1]) : 40); step++)
        count<<<1, 1>>>(results + 2, step);

    float *some;
    cudaMalloc(&some, N * sizeof(float)); // @allocate
    cudaMemcpy(some, host_a, 20 * sizeof(float), cudaMemcpyHostToDevice);
    add_up<<<1, 1>>>(some, bad + 3);
    clip<<<1, 1>>>(x, bad + 4);

    cudaDeviceSynchronize();
    printf("%g\n", host_c[9 * N + 2]); // @end
}
