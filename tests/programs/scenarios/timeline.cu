// Kernels with a past worth going back into. Usage: timeline [mix|long|huge|numbers|race].
#include <cstdio>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

constexpr int BLOCKS = 6, THREADS = 64;

struct Ledger {
    unsigned tickets;
    float sum;
    int order[BLOCKS * THREADS];
};

__device__ int collatz(int n)
{
    int steps = 0;                                  // @collatz
    while (n > 1) {
        n = n % 2 ? 3 * n + 1 : n / 2;              // @halve
        steps++;
    }
    return steps;
}

__global__ void prepare(int *input)
{
    input[threadIdx.x] = threadIdx.x + 3;
}

// Divergence, a shuffle, barriers, atomics, the heap and output.
__global__ void mix(Ledger *ledger, const int *input)
{
    __shared__ int steps[THREADS];
    int t = threadIdx.x;                            // @start
    int *own = t == 1 && blockIdx.x == 4 ? (int *)malloc(4) : nullptr;
    steps[t] = collatz(input[t] % 7 + blockIdx.x);  // @count
    __syncthreads();
    int other = __shfl_xor_sync(~0u, steps[THREADS - 1 - t], 1);
    unsigned ticket = atomicAdd(&ledger->tickets, 1);  // @ticket
    ledger->order[ticket] = blockIdx.x * 1000 + t;  // @order
    atomicAdd(&ledger->sum, other * 0.37f + t);
    if (t == 0)
        printf("block %d\n", blockIdx.x);           // @print
    free(own);
    __syncthreads();                                // @end
}

__global__ void grind(unsigned *cells, int laps)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = i;
    for (int lap = 0; lap < laps; lap++) {
        value = value * 1664525u + 1013904223u;
        cells[lap * 32768 + i] = value;             // @grind
    }
}

struct Complex {
    float re, im;
    __device__ float operator[](int part) const { return part ? im : re; }
};

__device__ Complex operator*(Complex a, const Complex &b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

struct Shape {
    __device__ virtual int corners() const { return 0; }
    __device__ virtual int area(int scale) const = 0;
};

struct Square : Shape {
    int side = 3;
    __device__ int corners() const override { return 4; }
    __device__ int area(int scale) const override { return side * side * scale; }
};

__device__ int bump(int *counter)
{
    printf("bumped\n");
    return atomicAdd(counter, 5) + 5;
}

__global__ void numbers(float *field, int *counter)
{
    int t = threadIdx.x;
    __shared__ float partial[8];
    __nv_bfloat16 brain = __float2bfloat16(3.5f);
    __half2 pair = __floats2half2_rn(0.25f, -2);
    __nv_fp8_e4m3 small(1.75f);
    __nv_fp8_e5m2 wide(-384.0f);
    __nv_fp8x2_e4m3 both(make_float2(0.5f, 3));
    float4 quad = {1, 2, 3, 4.5f};
    Complex z = {1, 2}, square = z * z;
    Square tile;
    const Shape *shape = &tile;
    if (t < 4)
        partial[t] = t + 1;
    if (t < 30)
        field[t] = t == 9 ? (t - 9) / float(t - 9) : t + square[0];  // @divide
    if (t == 99)                                    // @numbers
        *counter = bump(counter) + shape->corners() + shape->Shape::corners() + shape->area(t);
}

__global__ void collide(int *cell)
{
    *cell = threadIdx.x;                            // @collide
    cell[1] = 7;                                    // @after_collision
}

int main(int count, char **arguments)
{
    const char *job = count > 1 ? arguments[1] : "mix";
    Ledger *ledger, result;
    int *input;
    cudaMalloc(&ledger, sizeof *ledger);
    cudaMalloc(&input, 2 * THREADS * sizeof *input);
    cudaMemset(ledger, 0, sizeof *ledger);          // @clear
    if (!strcmp(job, "mix")) {
        int last = 11;
        prepare<<<1, THREADS>>>(input);             // @prepare
        cudaMemcpy(input + THREADS - 1, &last, sizeof last, cudaMemcpyHostToDevice);  // @copy
        mix<<<BLOCKS, THREADS>>>(ledger, input);
    }
    unsigned *cells;
    cudaMalloc(&cells, 64 * 32768 * sizeof *cells);
    if (!strcmp(job, "long"))
        grind<<<512, 64>>>(cells, 64);
    if (!strcmp(job, "huge"))
        grind<<<dim3(1 << 20), 1024>>>(cells, 1);
    if (!strcmp(job, "numbers"))
        numbers<<<1, 32>>>((float *)input, (int *)&ledger->tickets);
    if (!strcmp(job, "race"))
        collide<<<1, 64>>>(input);
    cudaMemcpy(&result, ledger, sizeof result, cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (int entry : result.order)
        hash = hash * 31 + entry;
    printf("%u tickets, sum %a, order %08x\n", result.tickets, result.sum, hash);
}
