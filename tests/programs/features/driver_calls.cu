// Graphs, copies and queries through the driver API. It checks itself. With an argument, it makes an unsupported call.
// nvcc: -lcuda
#include <cassert>
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <cudaTypedefs.h>

#define OK(call) assert((call) == CUDA_SUCCESS)

__global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }

static CUcontext context;
static CUstream stream;
static CUfunction add_function;
static CUdeviceptr device;
static int *host;

static void run(CUgraphExec executable)
{
    OK(cuGraphLaunch(executable, stream));
    OK(cuStreamSynchronize(stream));
}

static void built_graph()
{
    int amount = 5;
    void *arguments[] = {&device, &amount};
    CUgraph graph;
    CUgraphExec executable;
    CUgraphNode filled, added, copied, doubled, root;
    CUDA_MEMSET_NODE_PARAMS fill = {device, 0, 100, sizeof(int), 4, 1};
    CUDA_KERNEL_NODE_PARAMS kernel = {add_function, 1, 1, 1, 3, 1, 1, 0, arguments};
    CUDA_HOST_NODE_PARAMS call = {[](void *first) { *(int *)first *= 2; }, host};
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_MEMCPY};
    CUDA_MEMCPY3D &copy = any.memcpy.copyParams;
    any.memcpy.copyCtx = context;
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = device;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = host;
    copy.WidthInBytes = 4 * sizeof(int), copy.Height = copy.Depth = 1;
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddKernelNode(&added, graph, nullptr, 0, &kernel));
    OK(cuGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill, context));
    OK(cuGraphAddDependencies(graph, &filled, &added, nullptr, 1));
    OK(cuGraphAddNode(&copied, graph, &added, nullptr, 1, &any));
    OK(cuGraphAddHostNode(&doubled, graph, &copied, 1, &call));
    size_t count = 1;
    OK(cuGraphGetRootNodes(graph, &root, &count));
    assert(root == filled);
    OK(cuGraphInstantiate(&executable, graph, 0));
    run(executable);
    assert(host[0] == 210 && host[2] == 105 && host[3] == 100);
    amount = 7;
    OK(cuGraphExecKernelNodeSetParams(executable, added, &kernel));
    run(executable);
    assert(host[0] == 214 && host[2] == 107);
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphDestroy(graph));
}

static void captured_graph()
{
    int amount = 3;
    void *arguments[] = {&device, &amount};
    CUgraph graph;
    CUgraphExec executable;
    CUstreamCaptureStatus status;
    OK(cuMemsetD32Async(device, 1, 4, stream));
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuLaunchKernel(add_function, 1, 1, 1, 4, 1, 1, 0, stream, arguments, nullptr));
    OK(cuMemcpyDtoHAsync(host, device, 4 * sizeof(int), stream));
    OK(cuStreamIsCapturing(stream, &status));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    run(executable);
    run(executable);
    assert(status == CU_STREAM_CAPTURE_STATUS_ACTIVE && host[3] == 7);
}

// A 2 by 2 by 2 corner of a 4 by 4 by 4 cube goes through an array.
static void volumes()
{
    int cube[4][4][4], corner[8], rows[2][4];
    for (int i = 0; i < 64; i++)
        cube[i / 16][i / 4 % 4][i % 4] = i;
    CUarray array;
    CUDA_ARRAY3D_DESCRIPTOR shape = {2, 2, 2, CU_AD_FORMAT_SIGNED_INT32, 1};
    CUDA_MEMCPY3D in = {sizeof(int), 2, 1}, out = {};
    OK(cuArray3DCreate(&array, &shape));
    in.srcMemoryType = out.dstMemoryType = CU_MEMORYTYPE_HOST;
    in.dstMemoryType = out.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    in.srcHost = cube, in.srcPitch = sizeof cube[0][0], in.srcHeight = 4, out.dstHost = corner;
    in.dstArray = out.srcArray = array;
    in.WidthInBytes = out.WidthInBytes = 2 * sizeof(int), in.Height = in.Depth = out.Height = out.Depth = 2;
    OK(cuMemcpy3D(&in));
    OK(cuMemcpy3D(&out));
    for (int i = 0; i < 8; i++)
        assert(corner[i] == cube[1 + i / 4][2 + i / 2 % 2][1 + i % 2]);
    OK(cuMemsetD32(device, 0, 8));
    OK(cuMemsetD2D32(device, sizeof rows[0], 9, 3, 2));
    OK(cuMemcpyDtoH(rows, device, sizeof rows));
    assert(rows[0][2] == 9 && rows[0][3] == 0 && rows[1][0] == 9);
}

static void queries()
{
    CUdevprop old;
    cudaDeviceProp properties;
    OK(cuDeviceGetProperties(&old, 0));
    cudaGetDeviceProperties(&properties, 0);
    assert(old.SIMDWidth == 32 && old.maxGridSize[1] == properties.maxGridSize[1]);
    assert(old.regsPerBlock == properties.regsPerBlock && old.textureAlign == properties.textureAlignment);
    CUdeviceptr start;
    size_t size;
    CUmemorytype type;
    OK(cuMemGetAddressRange(&start, &size, device + 5));
    assert(start == device && size == 32);
    OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)host));
    assert(type == CU_MEMORYTYPE_HOST);
    assert(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&old) == CUDA_ERROR_INVALID_VALUE);
    void *before, *after;
    OK(cuGetProcAddress("cuCtxGetDevice", &before, 12000, 0, nullptr));
    OK(cuGetProcAddress("cuCtxGetDevice", &after, 13000, 0, nullptr));
    CUdevice ordinal = -1;
    assert(before != after && ((PFN_cuCtxGetDevice_v13000)after)(&ordinal, context) == CUDA_SUCCESS && ordinal == 0);
}

int main(int count, char **arguments)
{
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    if (count > 1 && !strcmp(arguments[1], "linked"))
        cuMulticastAddDevice(0, 0); // @linked
    if (count > 1) {
        void *function;
        cuGetProcAddress("cuMulticastAddDevice", &function, 12010, 0, nullptr);
        ((PFN_cuMulticastAddDevice_v12010)function)(0, 0); // @looked_up
    }
    OK(cuStreamCreate(&stream, 0));
    CUcontext of_stream, of_default;
    OK(cuStreamGetCtx(stream, &of_stream));
    OK(cuStreamGetCtx(0, &of_default));
    assert(of_stream == context && of_default == context);
    OK(cuMemAlloc(&device, 32));
    OK(cuMemAllocHost((void **)&host, 32));
    cudaGetFuncBySymbol(&add_function, (void *)add);
    built_graph();
    captured_graph();
    volumes();
    queries();
    puts("passed");
}
