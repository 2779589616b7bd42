// Changes memory in each of the ways that a real GPU's history must follow. The argument picks a part.
//
// After each change, a launch of `look` is told what the host knows a word to hold, and the host prints its number.
// nvcc: -lcuda
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int offset;

__global__ void look(const int *word, int expected)
{
    if (*word != expected)
        printf("%d is not %d\n", *word, expected);
}

__global__ void add(int *words, int amount)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    words[i] += amount; // @add
}

__global__ void use_variables(int *out)
{
    table[1] += offset;
    *out = table[1]; // @variables
}

__global__ void sample(cudaTextureObject_t texture, int *out)
{
    *out = tex1Dfetch<int>(texture, 0) + 1;
}

// It gives up in the end, so that no mistake can hang a GPU.
__global__ void await_flag(volatile int *flag, long most_polls, int *out)
{
    for (long i = 0; i < most_polls && !*flag; i++) {
    }
    *out = 50;
}

__global__ void finish(int *words)
{
    words[1] = words[0]; // @finish
}

const int COUNT = 40000; // Its bytes are no whole number of pages.
static int launches;

static void expect(const char *what, const int *word, int value, cudaStream_t stream = 0)
{
    look<<<1, 1, 0, stream>>>(word, value);
    launches++;
    printf("launch %d sees %d after %s\n", launches, value, what);
}

static void add_to(int *words, int amount, int blocks = 4, cudaStream_t stream = 0)
{
    add<<<blocks, 32, 0, stream>>>(words, amount); // @launch_add
    launches++;
}

static void transfers(int *words)
{
    std::vector<int> host(COUNT, 7);
    cudaMemcpy(words, host.data(), COUNT * sizeof(int), cudaMemcpyHostToDevice); // @copy_in
    expect("a copy", words + COUNT - 1, 7);
    add_to(words, 3);
    expect("a launch", words + 100, 10);
    cudaMemset(words + 20000, 1, 8); // @memset
    expect("a memset", words + 20001, 0x01010101);
    cuMemsetD2D32((CUdeviceptr)words, 4096, 9, 2, 3);
    expect("a fill of rows", words + 2049, 9);
    cuStreamWriteValue32(0, (CUdeviceptr)(words + 5), 11, 0);
    expect("a stream's write", words + 5, 11);

    CUDA_MEMCPY2D rows = {};
    rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    rows.srcDevice = rows.dstDevice = (CUdeviceptr)words;
    rows.srcPitch = rows.dstPitch = 4096;
    rows.dstY = 30;
    rows.WidthInBytes = 32;
    rows.Height = 2;
    cuMemcpy2D(&rows); // @copy_rows
    expect("a copy of rows", words + 30 * 1024 + 5, 11);

    // warpstep does not follow this call.
    CUdeviceptr to = (CUdeviceptr)(words + 9000), from = (CUdeviceptr)(words + 5);
    CUcontext context;
    cuCtxGetCurrent(&context);
    CUDA_MEMCPY3D_PEER peer = {};
    peer.srcMemoryType = peer.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    peer.srcContext = peer.dstContext = context;
    peer.srcDevice = from;
    peer.dstDevice = to;
    peer.WidthInBytes = peer.srcPitch = peer.dstPitch = 4;
    peer.Height = peer.Depth = peer.srcHeight = peer.dstHeight = 1;
    cuMemcpy3DPeer(&peer);
    expect("an unseen copy", words + 9000, 11);
}

static void variables(int *words)
{
    use_variables<<<1, 1>>>(words); // @launch_variables
    launches++;
    expect("a use of variables", words, 42);

    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {words, cudaCreateChannelDesc<int>(), 64};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    sample<<<1, 1>>>(texture, words + 64);
    launches++;
    expect("a texture's use", words + 64, 43);
    cudaDeviceSynchronize();
    cudaDestroyTextureObject(texture);
}

static void shared_with_host()
{
    int *managed, *pinned;
    cudaMallocManaged(&managed, 512);
    cudaMallocHost(&pinned, 512);
    for (int *words : {managed, pinned}) {
        for (int round = 1; round <= 2; round++) {
            words[3] = 100 * round;
            expect("the host's write", words + 3, 100 * round);
            add_to(words, 1);
            expect("a launch on shared memory", words + 3, 100 * round + 1);
            cudaDeviceSynchronize();
        }
    }
    cudaFree(managed);
    cudaFreeHost(pinned);
}

static void streams_and_graphs()
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    int *words;
    cudaMallocAsync(&words, 512, stream);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(words, 0, 256, stream);
    add<<<4, 32, 0, stream>>>(words, 5);
    cudaMemcpyAsync(words + 64, words, 4, cudaMemcpyDeviceToDevice, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, stream); // @graph
    launches++;
    expect("a graph", words + 64, 5, stream);

    std::thread([&] { add_to(words, 2, 4, stream); }).join();
    expect("another thread's launch", words, 7, stream);
    cudaFreeAsync(words, stream);
    cudaStreamSynchronize(stream);
}

// Other work runs while the memory is mapped and may not be used.
static void mapped(int *other)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    size_t size;
    cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    cuMemCreate(&memory, size, &properties, 0);
    cuMemAddressReserve(&address, size, 0, 0, 0);
    cuMemMap(address, size, 0, memory, 0);
    add_to(other, 0);

    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cuMemSetAccess(address, size, &access, 1);
    cuMemsetD32(address, 20, 128);
    add_to((int *)address, 1);
    expect("a launch on mapped memory", (int *)address, 21);
    cudaDeviceSynchronize();

    access.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    cuMemSetAccess(address, size, &access, 1);
    add_to(other, 0);
    cudaDeviceSynchronize();
    cuMemUnmap(address, size);
}

static void waiting(int *words, long most_polls)
{
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    expect("the start", words, 0);
    await_flag<<<1, 1>>>(flag, most_polls, words);
    launches++;
    add_to(words, 1);

    *(volatile int *)flag = 1;
    cudaDeviceSynchronize();
    expect("the wait", words, 51);
}

int main(int argc, char **argv)
{
    int forty = 40;
    cudaMemcpyToSymbol(offset, &forty, sizeof forty); // @to_symbol
    int *words;
    cudaMalloc(&words, COUNT * sizeof(int));
    cudaMemset(words, 0, COUNT * sizeof(int));

    if (strcmp(argv[1], "everything") == 0) {
        transfers(words);
        variables(words);
        shared_with_host();
        streams_and_graphs();
        mapped(words);
    } else if (strcmp(argv[1], "waiting") == 0) {
        waiting(words, atol(argv[2]));
    } else {
        for (int round = 1; round <= 3; round++) {
            add_to(words, 1, 64);
            expect("a round", words + 2047, round);
        }
    }

    if (strcmp(argv[1], "fault") == 0)
        add_to(nullptr, 1);
    finish<<<1, 1>>>(words);

    int first = 0;
    cudaError_t status = cudaMemcpy(&first, words, sizeof first, cudaMemcpyDeviceToHost);
    printf("the first word is %d, and the status %d\n", first, status); // @end
}
