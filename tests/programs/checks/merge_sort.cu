// CUB's merge sort is a chain of dependent launches, one of which reads before its wait.
#include <cub/device/device_merge_sort.cuh>

struct Less {
    __device__ bool operator()(int a, int b) const { return a < b; }
};

int main()
{
    constexpr int COUNT = 10000;
    int *keys;
    void *scratch;
    size_t scratch_size = 1 << 20;
    cudaMalloc(&keys, COUNT * sizeof *keys);
    cudaMalloc(&scratch, scratch_size);
    cudaMemset(keys, 1, COUNT * sizeof *keys);

    cub::DeviceMergeSort::SortKeys(scratch, scratch_size, keys, COUNT, Less{});
    return cudaDeviceSynchronize();
}
