// Compiles two nameless strings and a header to machine code with NVRTC, and asks for no debug information. With an
// argument, the second kernel writes past its array.
// nvcc: -lnvrtc -lcuda
#include <cstdio>
#include <cuda.h>
#include <nvrtc.h>
#include <string>
#include <vector>

static const char *header = "#define POWER 2\n__device__ int square(int n)\n{\n    return n * n;\n}\n";
static const char *header_name = "powers.h";

static CUfunction compile(int offset, int architecture)
{
    std::string text = "#include \"powers.h\"\n"
                       "extern \"C\" __global__ void __launch_bounds__(64) fill(int *out) {\n"
                       "    int base = threadIdx.x + " + std::to_string(offset) + ";\n"
                       "    out[threadIdx.x] += square(base);\n"
                       "}\n";
    std::string target = "-arch=sm_" + std::to_string(architecture);
    const char *options[] = {target.c_str()};

    nvrtcProgram program;
    size_t size;
    nvrtcCreateProgram(&program, text.c_str(), nullptr, 1, &header, &header_name);
    nvrtcCompileProgram(program, 1, options);
    nvrtcGetCUBINSize(program, &size);
    std::vector<char> cubin(size);
    nvrtcGetCUBIN(program, cubin.data());
    nvrtcDestroyProgram(&program);

    CUmodule module;
    CUfunction fill;
    cuModuleLoadData(&module, cubin.data());
    cuModuleGetFunction(&fill, module, "fill");
    return fill;
}

int main(int count, char **)
{
    CUcontext context;
    int major, minor;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);

    CUdeviceptr device;
    int out[4];
    void *arguments[] = {&device};
    cuMemAlloc(&device, sizeof out);
    cuMemsetD32(device, 0, 4);
    cuLaunchKernel(compile(10, 10 * major + minor), 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr);
    cuLaunchKernel(compile(20, 10 * major + minor), 1, 1, 1, 3 + count, 1, 1, 0, nullptr, arguments, nullptr);
    cuMemcpyDtoH(out, device, sizeof out);
    printf("%d\n", out[3]);
}
