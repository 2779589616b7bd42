// A kernel prints a null byte in the middle of a line.
#include <cstdio>

__global__ void letters()
{
    printf("a%cb%d\n", 0, threadIdx.x);
} // @end

int main()
{
    letters<<<1, 2>>>();
    return cudaDeviceSynchronize();
}
