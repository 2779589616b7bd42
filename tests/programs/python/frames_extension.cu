// An extension for scripts that load it through ctypes.
// nvcc: -shared -Xcompiler -fPIC
__global__ void fill(float *out, int count)
{
    int i = threadIdx.x;
    if (i < count)
        out[i] = i * 0.5f; // @store
}

extern "C" float *allocate(int count)
{
    float *memory = nullptr;
    cudaMalloc(&memory, count * sizeof(float));
    return memory;
}

extern "C" int release(float *memory)
{
    return cudaFree(memory);
}

extern "C" int launch(float *out, int count)
{
    int threads = 32;
    fill<<<1, threads>>>(out, count); // @launch
    return cudaDeviceSynchronize();
}

extern "C" float fetch(const float *memory, int index)
{
    float value = -1;
    cudaMemcpy(&value, memory + index, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

static volatile bool may_go;

// The kernel is behind a host function, which waits for a later call.
extern "C" void launch_later(float *out)
{
    cudaLaunchHostFunc(0, [](void *) { while (!may_go); }, nullptr);
    fill<<<1, 32>>>(out, 32);
}

extern "C" void let_go()
{
    may_go = true;
    cudaDeviceSynchronize();
}
