// Values that come to the last kernel, and to the host, by many different ways.
#include <cstdio>
#include <cstdlib>

constexpr int COUNT = 128, BYTES = COUNT * sizeof(int), ROW = 16 * sizeof(int);

__device__ int limits[2] = {7, 9};

__global__ void number(int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 1000 + i;                              // @number
}

__global__ void store(int *out, int index, int value)
{
    if (threadIdx.x == 9)
        out[index] = value;                         // @store
}

__global__ void tally(int *out)
{
    atomicAdd(out, 1);                              // @tally
}

__global__ void consume(int *copied, int *tile, int *box, int *returned, int *managed, int *partial, int *reused)
{
    __shared__ int seen[32];
    seen[threadIdx.x] = copied[threadIdx.x];        // @share
    partial[64 + threadIdx.x] = limits[1];          // @own
    __syncthreads();
    partial[96 + threadIdx.x] = seen[31 - threadIdx.x]; // @consume
}

static int *allocate()
{
    int *memory;
    cudaMalloc(&memory, BYTES);                     // @allocate
    return memory;
}

int main()
{
    // Launch 2 stores the value that was there. Launches 3 to 42 write the same page, but only its last element.
    int *first = allocate(), *copied = allocate();
    number<<<4, 32>>>(first);                       // @launch_number
    store<<<1, 32>>>(first, 5, 1005);
    for (int i = 0; i < 40; i++)
        store<<<1, 32>>>(first, COUNT - 1, i);
    cudaMemcpy(copied, first, BYTES, cudaMemcpyDeviceToDevice); // @copy
    cudaFree(first);

    // Both take 3 elements of each row, from the third on. The box takes two rows of each slice of four.
    int *tile = allocate(), *box = allocate();
    cudaMemset(tile, 0, BYTES);                     // @clear
    cudaMemcpy2D(tile, 16, copied + 2, ROW, 12, 8, cudaMemcpyDeviceToDevice); // @pitched
    cudaMemcpy3DParms volume = {.srcPos = {8, 0, 0}, .srcPtr = {copied, ROW, ROW, 4}, .dstPtr = {box, 12, 12, 2},
                                .extent = {12, 2, 2}, .kind = cudaMemcpyDeviceToDevice};
    cudaMemcpy3D(&volume);                          // @volume

    int *host = (int *)malloc(BYTES), *returned = allocate();
    cudaMemcpy(host, copied, BYTES, cudaMemcpyDeviceToHost); // @out
    host[3] = -1;
    cudaMemcpy(returned, host, BYTES, cudaMemcpyHostToDevice); // @back
    host[4] = -2;

    // The buffer is used again for other numbers, of which one happens to be the same.
    int scratch[COUNT], *reused = allocate();
    cudaMemcpy(scratch, copied, BYTES, cudaMemcpyDeviceToHost);
    for (int i = 0; i < COUNT; i++)
        scratch[i] = 1010 * i / 10;
    cudaMemcpy(reused, scratch, BYTES, cudaMemcpyHostToDevice); // @reuse

    int *managed, *partial = allocate();
    cudaMallocManaged(&managed, BYTES);
    number<<<2, 32>>>(managed);                     // @launch_managed
    cudaDeviceSynchronize();
    managed[1] = -3;
    cudaMemset(partial, 0, sizeof(int));
    tally<<<3, 32>>>(partial);
    store<<<1, 32>>>(partial, 2, 0);

    consume<<<1, 32>>>(copied, tile, box, returned, managed, partial, reused);
    cudaDeviceSynchronize();
    managed[2] = -4;
    printf("%d %d\n", host[40], managed[40]);       // @end
}
