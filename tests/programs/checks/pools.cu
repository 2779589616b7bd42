// Uses of pools that NVTX describes. The first argument names a job, and a second one asks for its repaired twin.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <nvtx3/nvToolsExtMemCudaRt.h>
#include <thread>
#include <vector>

// Kernels

__global__ void fill(int *values, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = i;                                                  // @fill
}

__global__ void look(const int *values, int count)
{
    if (threadIdx.x < count && values[threadIdx.x] == -7)               // @look
        printf("found\n");
}

__global__ void tally(int *total)
{
    atomicAdd(total, 1);                                                // @tally
}

__global__ void fill_at(char *pool, int offset, int count)
{
    int *values = (int *)(pool + offset);
    if (threadIdx.x < count)
        values[threadIdx.x] = 1;
}

// Only one block in the middle of the grid can go too far.
__global__ void fill_in_turn(int *values, int last)
{
    if (blockIdx.x == gridDim.x / 2)
        values[last] = 1;                                               // @fill_in_turn
}

// Annotations

constexpr size_t POOL_BYTES = 4 << 20;
constexpr int COUNT = 50;
constexpr size_t BYTES = COUNT * sizeof(int);
constexpr uint32_t READ = NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ;
constexpr uint32_t WRITE = NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE;
constexpr uint32_t ATOMIC = NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC;

static nvtxDomainHandle_t domain;
static char *memory;
static bool fixed;

template <class Description> static Description described()
{
    Description description = {};
    description.extCompatID = NVTX_EXT_COMPATID_MEM;
    description.structSize = sizeof description;
    return description;
}

static nvtxMemHeapHandle_t add_pool(void *start = memory, size_t size = POOL_BYTES,
                                    uint32_t usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    auto heap = described<nvtxMemHeapDesc_t>();
    heap.usage = usage;
    heap.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    heap.typeSpecificDescSize = sizeof range;
    heap.typeSpecificDesc = &range;
    return nvtxMemHeapRegister(domain, &heap);                          // @add_pool
}

static void add_regions(nvtxMemHeapHandle_t pool, const std::vector<nvtxMemVirtualRangeDesc_t> &ranges,
                        nvtxMemRegionHandle_t *handles = nullptr)
{
    auto batch = described<nvtxMemRegionsRegisterBatch_t>();
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.heap = pool;
    batch.regionCount = ranges.size();
    batch.regionDescElementSize = sizeof ranges[0];
    batch.regionDescElements = ranges.data();
    batch.regionHandleElementsOut = handles;
    nvtxMemRegionsRegister(domain, &batch);                             // @add_regions
}

static int *take(nvtxMemHeapHandle_t pool, size_t offset, size_t size = BYTES)
{
    add_regions(pool, {{size, memory + offset}});
    return (int *)(memory + offset);
}

static void release(nvtxMemRegionRef_t region, uint32_t type)
{
    auto batch = described<nvtxMemRegionsUnregisterBatch_t>();
    batch.refType = type;
    batch.refCount = 1;
    batch.refElementSize = sizeof region;
    batch.refElements = &region;
    nvtxMemRegionsUnregister(domain, &batch);                           // @release
}

static void release(const void *start)
{
    release(nvtxMemRegionRef_t{start}, NVTX_MEM_REGION_REF_TYPE_POINTER);
}

static void resize(const void *start, size_t size)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    auto batch = described<nvtxMemRegionsResizeBatch_t>();
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.regionDescCount = 1;
    batch.regionDescElementSize = sizeof range;
    batch.regionDescElements = &range;
    nvtxMemRegionsResize(domain, &batch);                               // @resize
}

static void name(const void *start, const char *text)
{
    nvtxMemRegionNameDesc_t element = {NVTX_MEM_REGION_REF_TYPE_POINTER, NVTX_MESSAGE_TYPE_ASCII, {start}, {text}};
    auto batch = described<nvtxMemRegionsNameBatch_t>();
    batch.regionCount = 1;
    batch.regionElementSize = sizeof element;
    batch.regionElements = &element;
    nvtxMemRegionsName(domain, &batch);
}

static void permit(nvtxMemPermissionsHandle_t permissions, const void *start, uint32_t flags)
{
    nvtxMemPermissionsAssignRegionDesc_t element = {flags, NVTX_MEM_REGION_REF_TYPE_POINTER, {start}};
    auto batch = described<nvtxMemPermissionsAssignBatch_t>();
    batch.permissions = permissions;
    batch.regionCount = 1;
    batch.regionElementSize = sizeof element;
    batch.regionElements = &element;
    nvtxMemPermissionsAssign(domain, &batch);                           // @permit
}

static nvtxMemPermissionsHandle_t everywhere()
{
    return nvtxMemCudaGetProcessWidePermissions(domain);
}

static void bind(nvtxMemPermissionsHandle_t permissions, uint32_t flags = NVTX_MEM_PERMISSIONS_BIND_FLAGS_NONE)
{
    nvtxMemPermissionsBind(domain, permissions, NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM, flags);
}

static void mark_initialized(const void *start, size_t size)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    auto batch = described<nvtxMemMarkInitializedBatch_t>();
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.regionDescCount = 1;
    batch.regionDescElementSize = sizeof range;
    batch.regionDescElements = &range;
    nvtxMemCudaMarkInitialized(domain, 0, false, &batch);
}

static int *take_written(nvtxMemHeapHandle_t pool, size_t offset)
{
    int *values = take(pool, offset);
    cudaMemset(values, 0, BYTES);
    return values;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    return stream;
}

// Jobs about bounds and lifetimes

static void overrun()
{
    int *weights = take(add_pool(), 256);
    name(weights, "weights");
    fill<<<1, 64>>>(weights, fixed ? COUNT : COUNT + 1);
}

static void two_overruns()
{
    auto pool = add_pool();
    int *weights = take(pool, 256);
    int *biases = take(pool, 1024);
    for (int *values : {weights, biases})
        fill<<<1, 64>>>(values, fixed ? COUNT : COUNT + 1);
}

static void read_overrun()
{
    look<<<1, 64>>>(take_written(add_pool(), 256), fixed ? COUNT : COUNT + 1);
}

static void partial_overrun()
{
    fill<<<1, 64>>>(take(add_pool(), 256, fixed ? BYTES : BYTES - 2), COUNT);
}

static void overrun_in_large_grid()
{
    fill_in_turn<<<200, 1>>>(take(add_pool(), 256), fixed ? COUNT - 1 : COUNT);
}

static void overrun_into_neighbour()
{
    auto pool = add_pool();
    int *first = take(pool, 256, 256);
    name(take(pool, 512, 256), "next");
    fill<<<1, 128>>>(first, fixed ? 64 : 65);
}

static void never_registered()
{
    auto pool = add_pool();
    if (fixed)
        take(pool, 4096);
    fill<<<1, 64>>>((int *)(memory + 4096), COUNT);
}

static void after_release()
{
    int *values = take(add_pool(), 256);
    if (!fixed)
        release(values);
    fill<<<1, 64>>>(values, COUNT);
}

static void after_release_by_handle()
{
    nvtxMemRegionHandle_t handles[2] = {};
    add_regions(add_pool(), {{BYTES, memory}, {BYTES, memory + 256}}, handles);

    nvtxMemRegionRef_t region;
    region.handle = handles[fixed ? 0 : 1];
    release(region, NVTX_MEM_REGION_REF_TYPE_HANDLE);
    fill<<<1, 64>>>((int *)(memory + 256), COUNT);
}

static void after_reset()
{
    auto pool = add_pool();
    int *values = take(pool, 256);
    nvtxMemHeapReset(domain, pool);
    if (fixed)
        take(pool, 256);
    fill<<<1, 64>>>(values, COUNT);
}

static void after_end_of_pool()
{
    auto pool = add_pool();
    int *values = take(pool, 256);
    if (!fixed)
        nvtxMemHeapUnregister(domain, pool);
    fill<<<1, 64>>>(values, COUNT);
}

static void after_shrinking()
{
    int *values = take(add_pool(), 256, fixed ? BYTES / 2 : BYTES);
    resize(values, fixed ? BYTES : BYTES / 2);
    fill<<<1, 64>>>(values, COUNT);
}

static void nested_overrun()
{
    int *arena = take(add_pool(), 0, 4096);
    fill<<<1, 64>>>(take(add_pool(arena, 4096), 256), fixed ? COUNT : COUNT + 1);
}

static void copy_overrun()
{
    int on_host[COUNT + 1] = {};
    cudaMemcpy(take(add_pool(), 256), on_host, fixed ? BYTES : BYTES + 4, cudaMemcpyHostToDevice);  // @copy_overrun
}

static void copy_after_release()
{
    int on_host[COUNT];
    int *values = take_written(add_pool(), 256);
    if (!fixed)
        release(values);
    cudaMemcpy(on_host, values, BYTES, cudaMemcpyDeviceToHost);         // @copy_after_release
}

static void memset_overrun()
{
    cudaMemsetAsync(take(add_pool(), 256), 0, fixed ? BYTES : BYTES + 4);  // @memset_overrun
}

static void memset_of_two_regions()
{
    auto pool = add_pool();
    int *first = take(pool, 256, 256);
    take(pool, 512, 256);
    cudaMemset(first, 0, fixed ? 256 : 512);
}

static void memset_of_pool()
{
    if (!fixed)
        add_pool();
    cudaMemset(memory, 0, POOL_BYTES);
}

static void leak()
{
    auto pool = add_pool();
    int *values = take(pool, 256);
    name(values, "forgotten");
    fill<<<1, 64>>>(values, COUNT);
    if (fixed) {
        release(values);
        cudaFree(memory);
    }
    memory = nullptr;
}

// Jobs about unwritten values

static void unwritten_again()
{
    auto pool = add_pool();
    release(take_written(pool, 256));
    look<<<1, 64>>>(fixed ? take_written(pool, 256) : take(pool, 256), COUNT);
}

static void unwritten_growth()
{
    int *values = take_written(add_pool(), 256);
    resize(values, 2 * BYTES);
    look<<<1, 64>>>(values, fixed ? COUNT : COUNT + 1);
}

static void unmarked()
{
    int *values = take(add_pool(), 256);
    mark_initialized(values, fixed ? BYTES : BYTES - 4);
    look<<<1, 64>>>(values, COUNT);
}

static void unmarked_allocation()
{
    mark_initialized(memory, fixed ? BYTES : BYTES - 4);
    look<<<1, 64>>>((int *)memory, COUNT);
}

// Jobs about permissions

static void read_only()
{
    int *values = take_written(add_pool(), 256);
    permit(everywhere(), values, READ);
    look<<<1, 64>>>(values, COUNT);
    if (fixed)
        permit(everywhere(), values, NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET);
    fill<<<1, 64>>>(values, COUNT);
}

static void read_only_allocation()
{
    name(memory, "table");
    permit(everywhere(), memory, READ);
    if (fixed)
        nvtxMemPermissionsReset(domain, everywhere());
    fill_in_turn<<<200, 1>>>((int *)memory, 0);
}

static void write_only()
{
    int *values = take(add_pool(), 256);
    permit(everywhere(), values, fixed ? READ | WRITE : WRITE);
    fill<<<1, 64>>>(values, COUNT);
    look<<<1, 64>>>(values, COUNT);
}

static void no_atomics()
{
    int *total = take_written(add_pool(), 256);
    permit(everywhere(), total, fixed ? READ | WRITE | ATOMIC : READ | WRITE);
    tally<<<1, 1>>>(total);
}

static void read_only_on_device()
{
    permit(everywhere(), memory, fixed ? READ : READ | WRITE);
    permit(nvtxMemCudaGetDeviceWidePermissions(domain, 0), memory, fixed ? READ | WRITE : READ);
    fill<<<1, 64>>>((int *)memory, COUNT);
}

static void read_only_for_peers()
{
    auto permissions = nvtxMemCudaGetDeviceWidePermissions(domain, 0);
    nvtxMemCudaSetPeerAccess(domain, permissions, NVTX_MEM_CUDA_PEER_ALL_DEVICES, READ);
    if (fixed)
        nvtxMemCudaSetPeerAccess(domain, permissions, 0, READ | WRITE | ATOMIC);
    fill<<<1, 64>>>((int *)memory, COUNT);
}

// Binds read-only permissions to a new stream, which a first launch does.
static cudaStream_t read_only_stream(nvtxMemPermissionsHandle_t permissions)
{
    cudaStream_t stream = new_stream();
    cudaMemset(memory, 0, BYTES);
    permit(permissions, memory, READ);
    bind(permissions);
    look<<<1, 64, 0, stream>>>((int *)memory, COUNT);
    cudaDeviceSynchronize();
    return stream;
}

static void bound()
{
    cudaStream_t stream = read_only_stream(nvtxMemPermissionsCreate(domain, 0));
    if (fixed)
        nvtxMemPermissionsUnbind(domain, NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM);
    fill<<<1, 64, 0, stream>>>((int *)memory, COUNT);
}

static void bound_until_destroyed()
{
    auto permissions = nvtxMemPermissionsCreate(domain, 0);
    cudaStream_t stream = read_only_stream(permissions);
    if (fixed)
        nvtxMemPermissionsDestroy(domain, permissions);
    fill<<<1, 64, 0, stream>>>((int *)memory, COUNT);
}

static void bound_to_one_stream()
{
    cudaStream_t stream = read_only_stream(nvtxMemPermissionsCreate(domain, 0));
    fill<<<1, 64, 0, fixed ? new_stream() : stream>>>((int *)memory, COUNT);
}

static void bound_in_one_thread()
{
    cudaStream_t stream = read_only_stream(nvtxMemPermissionsCreate(domain, 0));
    auto launch = [=] { fill<<<1, 64, 0, stream>>>((int *)memory, COUNT); };
    if (fixed)
        std::thread(launch).join();
    else
        launch();
}

static void excluded_on_creation()
{
    auto permissions = nvtxMemPermissionsCreate(domain, NVTX_MEM_PERMISSIONS_CREATE_FLAGS_EXCLUDE_GLOBAL_WRITE);
    if (fixed)
        permit(permissions, memory, WRITE);
    bind(permissions);
    fill<<<1, 64, 0, new_stream()>>>((int *)memory, COUNT);
}

static void excluded_on_binding()
{
    bind(nvtxMemPermissionsCreate(domain, 0),
         fixed ? NVTX_MEM_PERMISSIONS_BIND_FLAGS_STRICT_READ : NVTX_MEM_PERMISSIONS_BIND_FLAGS_STRICT_WRITE);
    fill<<<1, 64>>>((int *)memory, COUNT);
}

// Jobs whose annotations are wrong

static void overlapping_regions()
{
    auto pool = add_pool();
    take(pool, 256);
    fill<<<1, 64>>>(take(pool, fixed ? 512 : 384), 1);
}

static void region_outside_pool()
{
    auto pool = add_pool(memory, 1024);
    fill<<<1, 64>>>(take(pool, 0), 1);
    take(pool, fixed ? 512 : 896);
}

static void released_twice()
{
    int *values = take(add_pool(), 256);
    fill<<<1, 64>>>(values, 1);
    release(values);
    if (!fixed)
        release(values);
}

static void grown_into_neighbour()
{
    auto pool = add_pool();
    int *values = take(pool, 256);
    take(pool, 512);
    resize(values, fixed ? 256 : 260);
    fill<<<1, 64>>>(values, 1);
}

static void pool_beyond_allocation()
{
    add_pool(memory + 1024, fixed ? 1024 : POOL_BYTES);
    fill<<<1, 64>>>((int *)memory, 1);
}

// Jobs that are correct

static void offsets_from_pool()
{
    auto pool = add_pool();
    take(pool, 0, 256);
    take(pool, 256, 256);
    fill_at<<<1, 64>>>(memory, 256, 64);
    fill<<<1, 128>>>((int *)memory, 128);
}

static void reuse()
{
    auto pool = add_pool();
    for (size_t count : {64, 16, 48}) {
        int *values = take(pool, 256, count * sizeof(int));
        fill<<<1, 64>>>(values, count);
        look<<<1, 64>>>(values, count);
        release(values);
    }
}

static void copy_to_read_only()
{
    int *values = take(add_pool(), 256);
    permit(everywhere(), values, READ);
    cudaMemset(values, 0, BYTES);
    look<<<1, 64>>>(values, COUNT);
}

static void layout()
{
    take(add_pool(memory, POOL_BYTES, NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT), 256);
    fill<<<4, 64>>>((int *)memory, 256);
}

static void pool_of_host_memory()
{
    static char on_host[1024];
    auto pool = add_pool(on_host, sizeof on_host);
    add_regions(pool, {{16, on_host}});
    fill<<<1, 64>>>((int *)memory, COUNT);
    nvtxMemHeapUnregister(domain, pool);
}

// The launch cannot start until its region has been given back, as a stream-ordered allocator may do.
static void release_while_queued()
{
    static volatile bool may_start;
    cudaStream_t stream = new_stream();
    int *values = take_written(add_pool(), 256);
    look<<<1, 64, 0, stream>>>(values, COUNT);
    cudaLaunchHostFunc(stream, [](void *) {
        for (int i = 0; i < 1000 && !may_start; i++)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }, nullptr);

    look<<<1, 64, 0, stream>>>(values, COUNT);
    release(values);
    may_start = true;
}

static void many_regions()
{
    constexpr size_t REGIONS = 100000;
    std::vector<nvtxMemVirtualRangeDesc_t> ranges;
    for (size_t i = 0; i < REGIONS; i++)
        ranges.push_back({16, memory + i * 7919 % REGIONS * 32});
    add_regions(add_pool(), ranges);
    fill<<<1, 64>>>((int *)(memory + 77777 * 32), fixed ? 4 : 5);
}

// Annotations at random, most of them wrong, between launches and fills.
static void nonsense()
{
    name(memory, "\033[31mred");
    add_pool(memory, 2 * POOL_BYTES);

    std::vector<nvtxMemHeapHandle_t> pools = {NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE};
    std::vector<nvtxMemPermissionsHandle_t> sets = {everywhere()};
    for (int step = 0; step < 3000; step++) {
        size_t offset = rand() % 24 * 64;
        size_t size = rand() % 100 ? rand() % 16 * 64 : SIZE_MAX;
        auto pool = rand() % 4 ? pools.back() : pools[rand() % pools.size()];
        auto set = rand() % 4 ? sets.back() : sets[rand() % sets.size()];

        switch (rand() % 20) {
        case 0: pools.push_back(add_pool()); break;
        case 1: pools.push_back(add_pool(memory + offset, size)); break;
        case 2: pools.push_back(add_pool(memory + offset, size, NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT)); break;
        case 3: nvtxMemHeapReset(domain, pool); break;
        case 4: nvtxMemHeapUnregister(domain, pool); break;
        case 5: release(memory + offset); break;
        case 6: resize(memory + offset, size); break;
        case 7: name(memory + offset, "random"); break;
        case 8: mark_initialized(memory + offset, size); break;
        case 9: permit(set, memory + offset, rand() % 16); break;
        case 10: sets.push_back(nvtxMemPermissionsCreate(domain, rand() % 8)); break;
        case 11: bind(set, rand() % 8); break;
        case 12: nvtxMemPermissionsDestroy(domain, set); break;
        case 13: fill<<<1, 64>>>((int *)(memory + offset), COUNT); break;
        case 14: cudaMemset(memory + offset, 0, size % 4096); break;
        default: take(pool, offset, size);
        }
    }
    printf("done\n");
}

// The jobs that are listed with this are those that tests/oracle/pools.py records.
#define JOB(name) {#name, name}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)();
    } jobs[] = {
        JOB(overrun), JOB(read_overrun), JOB(partial_overrun), JOB(overrun_in_large_grid), JOB(overrun_into_neighbour),
        JOB(never_registered), JOB(after_release), JOB(after_release_by_handle), JOB(after_reset),
        JOB(after_end_of_pool), JOB(after_shrinking), JOB(nested_overrun), JOB(copy_overrun), JOB(copy_after_release),
        JOB(memset_overrun), JOB(memset_of_two_regions), JOB(memset_of_pool), JOB(leak), JOB(unwritten_again),
        JOB(unwritten_growth), JOB(unmarked), JOB(unmarked_allocation), JOB(read_only), JOB(read_only_allocation),
        JOB(write_only), JOB(no_atomics), JOB(read_only_on_device), JOB(read_only_for_peers), JOB(bound),
        JOB(bound_until_destroyed), JOB(bound_to_one_stream), JOB(bound_in_one_thread), JOB(excluded_on_creation),
        JOB(excluded_on_binding), JOB(overlapping_regions), JOB(region_outside_pool), JOB(released_twice),
        JOB(grown_into_neighbour), JOB(pool_beyond_allocation), JOB(offsets_from_pool), JOB(reuse),
        JOB(copy_to_read_only), JOB(layout), JOB(pool_of_host_memory), JOB(release_while_queued), JOB(many_regions),
        JOB(two_overruns), {"nonsense", nonsense}};

    fixed = count > 2;
    cudaMalloc(&memory, POOL_BYTES);                                    // @allocation
    domain = nvtxDomainCreateA("pools");
    fill<<<1, 1>>>(nullptr, 0);  // So that there is a launch to check, even in a job that only copies.

    nvtxRangePushA(arguments[1]);
    for (const auto &job : jobs)
        if (strcmp(arguments[1], job.name) == 0)
            job.run();
    nvtxRangePop();

    bool failed = cudaDeviceSynchronize();
    cudaFree(memory);
    return failed;
}
