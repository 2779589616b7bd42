// Compiles a kernel with NVRTC, and launches it through the driver API.
// nvcc: -lnvrtc -lcuda
#include <cstdio>
#include <cuda.h>
#include <nvrtc.h>
#include <vector>

static const char text[] = "__device__ int square(int n)\n{\n    return n * n;\n}\n"
                           "extern \"C\" __global__ void fill(int *out) { out[threadIdx.x] = square(threadIdx.x); }\n";

int main()
{
    const char *options[] = {"-G"};
    nvrtcProgram program;
    size_t size;
    nvrtcCreateProgram(&program, text, "squares.cu", 0, nullptr, nullptr);
    nvrtcCompileProgram(program, 1, options);
    nvrtcGetPTXSize(program, &size);
    std::vector<char> ptx(size);
    nvrtcGetPTX(program, ptx.data());

    CUcontext context;
    CUmodule module;
    CUfunction fill;
    CUdeviceptr device;
    int out[8];
    void *arguments[] = {&device};
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, ptx.data());
    cuModuleGetFunction(&fill, module, "fill");
    cuMemAlloc(&device, sizeof out);
    cuLaunchKernel(fill, 1, 1, 1, 8, 1, 1, 0, nullptr, arguments, nullptr);
    cuMemcpyDtoH(out, device, sizeof out);
    printf("%d\n", out[7]);
}
