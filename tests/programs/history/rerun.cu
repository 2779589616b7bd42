// The third of five launches spoils one element. With a file as the argument, each run differs from the one before.
#include <cassert>
#include <cstdio>
#include <cstdlib>

enum { COUNT = 128 };

__global__ void relax(int *cells, int step, int spoiler)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (step < 2)
        cells[i] = i;
    else if (step == 2 && i == 70)
        cells[i] = spoiler; // @spoil
}

__global__ void total(const int *cells, int *sums)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = 0;
    for (int k = 0; k < 4; k++)
        sum += cells[(i + k) % COUNT]; // @add
    sums[i] = sum;
}

__global__ void verify(const int *cells)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    assert(cells[i] >= 0); // @assert
}

static int count_earlier_runs(const char *path)
{
    FILE *file = fopen(path, "a");
    int runs = ftell(file);
    fputc('x', file);
    fclose(file);
    return runs;
}

int main(int count, char **arguments)
{
    setbuf(stdout, NULL);
    puts("started");
    int runs = count > 1 ? count_earlier_runs(arguments[1]) : 0;
    int steps = count > 2 ? 5 - runs : 5;

    int *cells, *sums, host[COUNT];
    cudaMalloc(&cells, sizeof host);
    cudaMalloc(&sums, sizeof host);
    for (int step = 0; step < steps; step++) {
        relax<<<4, 32>>>(cells, step, -1000 - runs);
        cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost); // @fetch
    }
    total<<<4, 32>>>(cells, sums);

    int negative = 0;
    for (int i = 0; i < COUNT; i++)
        negative += host[i] < 0; // @count
    verify<<<4, 32>>>(cells);
    cudaDeviceSynchronize();
    printf("negative %d\n", negative);
}
