// A kernel's name is also a word of `catch launch end`.
__global__ void begin(int *out)
{
    *out = 1;
}

__global__ void end(int *out)
{
    *out = 2; // @end
}

int main()
{
    int *out;
    cudaMalloc(&out, sizeof *out);
    begin<<<1, 1>>>(out);
    end<<<1, 1>>>(out);
    return cudaDeviceSynchronize();
}
