// Links two pieces of PTX into machine code with nvJitLink, and loads that through the runtime. It checks itself.
// nvcc: -lnvJitLink
#include <cassert>
#include <cstdio>
#include <nvJitLink.h>
#include <vector>

#define HEAD ".version 8.0\n.target sm_90\n.address_size 64\n"

static const char callee[] = HEAD ".visible .global .u32 factor = 3;\n"
                                  ".visible .func (.param .b32 out) scaled(.param .b32 in)\n{\n.reg .b32 a, b;\n"
                                  "ld.param.b32 a, [in];\nld.global.u32 b, [factor];\nmul.lo.u32 a, a, b;\n"
                                  "st.param.b32 [out], a;\nret;\n}\n";
static const char caller[] = HEAD ".extern .func (.param .b32 out) scaled(.param .b32 in);\n"
                                  ".visible .entry apply(.param .u64 place)\n{\n.reg .b32 a;\n.reg .b64 p;\n"
                                  ".param .b32 x;\n.param .b32 y;\nld.param.u64 p, [place];\nld.u32 a, [p];\n"
                                  "st.param.b32 [x], a;\ncall (y), scaled, (x);\nld.param.b32 a, [y];\n"
                                  "st.u32 [p], a;\nret;\n}\n";

int main()
{
    const char *options[] = {"-arch=sm_90"};
    nvJitLinkHandle link;
    size_t size;
    assert(!nvJitLinkCreate(&link, 1, options));
    assert(!nvJitLinkAddData(link, NVJITLINK_INPUT_PTX, callee, sizeof callee, "callee"));
    assert(!nvJitLinkAddData(link, NVJITLINK_INPUT_PTX, caller, sizeof caller, "caller"));
    assert(!nvJitLinkComplete(link) && !nvJitLinkGetLinkedCubinSize(link, &size));
    std::vector<char> cubin(size);
    assert(!nvJitLinkGetLinkedCubin(link, cubin.data()) && !nvJitLinkDestroy(&link));

    cudaLibrary_t library;
    cudaKernel_t apply;
    int *value, seven = 7;
    void *factor, *arguments[] = {&value};
    cudaMallocManaged(&value, sizeof *value);
    *value = 6;
    assert(!cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    assert(!cudaLibraryGetKernel(&apply, library, "apply") && !cudaLibraryGetGlobal(&factor, &size, library, "factor"));
    cudaMemcpy(factor, &seven, size, cudaMemcpyDefault);
    cudaLaunchKernel(apply, 1, 1, arguments);
    assert(!cudaDeviceSynchronize() && *value == 42 && !cudaLibraryUnload(library));
    puts("passed");
}
