// Results that depend on the order of blocks. The host computes what running them in index order gives.
#include <cstdio>
#include <vector>

constexpr int BLOCKS = 600, THREADS = 32;

__host__ __device__ unsigned churn(unsigned value, int laps)
{
    for (int i = 0; i < laps; i++)
        value = value * 1664525u + 1013904223u;
    return value;
}

// Each block reads, with no synchronisation, what an earlier one wrote.
__global__ void chain(unsigned *cells)
{
    unsigned before = cells[blockIdx.x * 7 / 8 * THREADS + threadIdx.x];
    cells[(blockIdx.x + 1) * THREADS + threadIdx.x] = churn(before, 20 + blockIdx.x % 50);  // @chain
}

__global__ void tickets(unsigned *counter, unsigned *cells, float *sum)
{
    unsigned work = churn(blockIdx.x, 20 + blockIdx.x % 50);
    if (threadIdx.x == 0) {
        cells[atomicAdd(counter, 1)] = work;
        atomicAdd(sum, work % 1000 * 0.37f);
    }
}

int main()
{
    std::vector<unsigned> expected((BLOCKS + 1) * THREADS, 1);
    unsigned *cells, *counter;
    float *sum, expected_sum = 0;
    cudaMallocManaged(&cells, expected.size() * sizeof *cells);
    cudaMallocManaged(&counter, sizeof *counter);
    cudaMallocManaged(&sum, sizeof *sum);
    std::copy(expected.begin(), expected.end(), cells);
    *counter = 0, *sum = 0;
    chain<<<BLOCKS, THREADS>>>(cells);
    tickets<<<BLOCKS, THREADS>>>(counter, cells, sum);
    cudaDeviceSynchronize();
    for (int b = 0; b < BLOCKS; b++)
        for (int t = 0; t < THREADS; t++)
            expected[(b + 1) * THREADS + t] = churn(expected[b * 7 / 8 * THREADS + t], 20 + b % 50);
    for (int b = 0; b < BLOCKS; b++) {
        expected[b] = churn(b, 20 + b % 50);
        expected_sum += expected[b] % 1000 * 0.37f;
    }
    bool same = std::equal(expected.begin(), expected.end(), cells) && *sum == expected_sum;
    puts(same ? "in order" : "out of order");
}
