// Says which of the two versions of a kernel that -arch=sm_100a makes has run.
#include <cstdio>

__global__ void tell()
{
#ifdef __CUDA_ARCH_FEAT_SM100_ALL
    printf("sm_100a\n");
#else
    printf("sm_100\n");
#endif
}

int main()
{
    tell<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
