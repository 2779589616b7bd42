// Kernels that fix the size of their blocks, and of their clusters. With both, a launch's grid counts clusters.
#include <cstdio>

struct Shape {
    unsigned blocks, grid_x, grid_y, threads, cluster;
};

__managed__ Shape seen;

__device__ void note_shape()
{
    if (threadIdx.x != 0)
        return;

    atomicAdd(&seen.blocks, 1);
    if (blockIdx.x != 0 || blockIdx.y != 0)
        return;
    seen.grid_x = gridDim.x;
    seen.grid_y = gridDim.y;
    seen.threads = blockDim.x;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(seen.cluster));
}

__block_size__((32, 1, 1), (2, 1, 1)) __global__ void in_pairs() { note_shape(); }
__block_size__((32, 1, 1), (2, 2, 1)) __global__ void in_squares() { note_shape(); }
__block_size__((64, 1, 1)) __global__ void alone() { note_shape(); }
__cluster_dims__() __global__ void needs_cluster() { note_shape(); }
__launch_bounds__(64, 1, 2) __global__ void at_most_pairs() { note_shape(); }

static void launch(const char *name, void (*kernel)(), dim3 grid, dim3 block, unsigned cluster = 0)
{
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {cluster, 1, 1};
    cudaLaunchConfig_t config = {grid, block, 0, nullptr, &attribute, cluster ? 1u : 0u};

    seen = {};
    cudaError_t status = cudaLaunchKernelEx(&config, kernel);
    cudaDeviceSynchronize();
    printf("%s, grid %u x %u, block %u, cluster %u: %s, %u blocks as %u x %u, of %u threads, in clusters of %u\n", name,
           grid.x, grid.y, block.x, cluster, cudaGetErrorName(status), seen.blocks, seen.grid_x, seen.grid_y,
           seen.threads, seen.cluster);
}

int main()
{
    in_pairs<<<4>>>();
    cudaDeviceSynchronize();
    printf("with no block size: %u blocks of %u threads\n", seen.blocks, seen.threads);

    for (unsigned block : {1, 32, 64}) {
        launch("in_pairs", in_pairs, 3, block);
        launch("alone", alone, 3, block);
    }
    launch("in_pairs", in_pairs, 4, 32, 2);
    launch("in_pairs", in_pairs, 4, 32, 4);
    launch("in_squares", in_squares, dim3(3, 5), 1);
    launch("in_squares", in_squares, dim3(1, 40000), 1);
    launch("alone", alone, 4, 1, 2);
    for (unsigned cluster : {0, 2, 4}) {
        launch("needs_cluster", needs_cluster, 4, 32, cluster);
        launch("at_most_pairs", at_most_pairs, 4, 32, cluster);
    }
}
