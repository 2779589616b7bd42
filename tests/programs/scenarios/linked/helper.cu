__device__ int factor = 1;

__device__ int scaled(int value)
{
    return value * factor;
}
