// Names that several things have, and enumerations in few bits.
#include <cstdio>

namespace low {
__device__ int level = 1;
enum Order { First = 1 };
}

namespace high {
__device__ int level = 2;
enum Order { First = 11 };

__device__ int current()
{
    return level; // @inside
}
}

enum Colour { Red, Green, Blue };
enum Way { Back = -1, Forth = 1 };
struct Fields { Colour colour : 2; Way way : 2; };

__device__ __forceinline__ int doubled(int value, bool negates)
{
    value = value * 2;
    if (negates)
        value = -value;
    return value; // @inlined
}

__global__ void names(low::Order one, high::Order other)
{
    Fields fields{Blue, Back};
    int sum = doubled(3, false) + doubled(4, true);
    printf("%d\n", sum + low::level + high::current() + one + other + fields.colour); // @all
}

int main()
{
    names<<<1, 1>>>(low::First, high::First);
    cudaDeviceSynchronize();
}
