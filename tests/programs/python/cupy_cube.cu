// cupy_kernels.py reads this file, and gives CuPy its text.
extern "C" __global__ void cube(int *out)
{
    int side = threadIdx.x;
    out[side] = side * side * side; // @cube
}
