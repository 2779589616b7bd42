// The rules of the calls about pools, pointers, managed ranges and virtual memory.
// nvcc: -lcuda
#include <cstdint>
#include <initializer_list>

#include "rules.cuh"

constexpr size_t MIB = 1 << 20, PAGE = 4096, GRANULE = 2 * MIB;
constexpr cudaMemLocation GPU = {cudaMemLocationTypeDevice, 0}, HOST = {cudaMemLocationTypeHost, 0},
                          NODE = {cudaMemLocationTypeHostNuma, 0}, NOWHERE = {cudaMemLocationTypeNone, 0},
                          MISSING_GPU = {cudaMemLocationTypeDevice, 99};

__device__ int variable[4];
__global__ void increment(int *value) { ++*value; }

static cudaStream_t stream;

static uint64_t attribute_of(cudaMemPool_t pool, cudaMemPoolAttr attribute)
{
    uint64_t value = 0;
    cudaMemPoolGetAttribute(pool, attribute, &value);
    return value;
}

static void show_use(cudaMemPool_t pool)
{
    printf("used %lu, at most %lu; reserved %lu MiB, at most %lu MiB\n",
           attribute_of(pool, cudaMemPoolAttrUsedMemCurrent), attribute_of(pool, cudaMemPoolAttrUsedMemHigh),
           attribute_of(pool, cudaMemPoolAttrReservedMemCurrent) / MIB,
           attribute_of(pool, cudaMemPoolAttrReservedMemHigh) / MIB);
}

static cudaError_t create_pool(cudaMemPool_t *pool, cudaMemLocation location,
                               cudaMemAllocationType type = cudaMemAllocationTypePinned, size_t most = 0)
{
    cudaMemPoolProps properties = {type, cudaMemHandleTypeNone, location, nullptr, most};
    return cudaMemPoolCreate(pool, &properties);
}

static void pool_use()
{
    cudaMemPool_t pool;
    void *small, *large;
    uint64_t zero = 0, one = 1, all = UINT64_MAX;

    SHOW(create_pool(&pool, GPU));
    show_use(pool);
    SHOW(cudaMallocFromPoolAsync(&small, 1000, pool, stream));
    show_use(pool);
    SHOW(cudaMallocFromPoolAsync(&large, 40 * MIB, pool, stream));
    show_use(pool);
    SHOW(cudaFreeAsync(large, stream));
    SHOW(cudaStreamSynchronize(stream));
    show_use(pool);
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &one));
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &zero));
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &zero));
    show_use(pool);

    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
    SHOW(cudaFree(small));
    SHOW(cudaStreamSynchronize(stream));
    SHOW_VALUE(attribute_of(pool, cudaMemPoolAttrReservedMemCurrent) / MIB);
    SHOW(cudaMemPoolTrimTo(pool, 0));
    SHOW_VALUE(attribute_of(pool, cudaMemPoolAttrReservedMemCurrent) / MIB);
    SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(99), &one));
    SHOW(cudaMallocFromPoolAsync(&small, 0, pool, stream), small);

    // A pool lasts until its memory has been freed.
    SHOW(cudaMallocFromPoolAsync(&small, 8, pool, stream));
    SHOW(cudaMemPoolDestroy(pool));
    SHOW(cudaFreeAsync(small, stream));

    SHOW(create_pool(&pool, GPU, cudaMemAllocationTypePinned, 2 * MIB));
    SHOW(cudaMallocFromPoolAsync(&large, 32 * MIB, pool, stream));
    SHOW(cudaMallocFromPoolAsync(&small, MIB, pool, stream));
}

static void current_pools()
{
    cudaMemPool_t standard, own, found, of_host;
    cudaMemLocation gpu = GPU, host = HOST, node = NODE, nowhere = NOWHERE, missing = MISSING_GPU;
    void *memory;

    SHOW(cudaDeviceGetDefaultMemPool(&standard, 99));
    SHOW(cudaDeviceGetDefaultMemPool(&standard, 0));
    SHOW(cudaMemPoolDestroy(standard));
    SHOW(cudaMemGetDefaultMemPool(&found, &gpu, cudaMemAllocationTypePinned), found == standard);
    SHOW(cudaMemGetDefaultMemPool(&found, &gpu, cudaMemAllocationTypeManaged), found == standard);
    SHOW(cudaMemGetDefaultMemPool(&found, &gpu, cudaMemAllocationTypeInvalid));
    SHOW(cudaMemGetDefaultMemPool(&found, &missing, cudaMemAllocationTypePinned));
    SHOW(cudaMemGetDefaultMemPool(&found, &nowhere, cudaMemAllocationTypePinned));
    SHOW(cudaMemGetDefaultMemPool(&found, &nowhere, cudaMemAllocationTypeManaged));
    SHOW(cudaMemGetDefaultMemPool(&of_host, &host, cudaMemAllocationTypePinned));
    SHOW(cudaMemGetDefaultMemPool(&found, &node, cudaMemAllocationTypePinned), found == of_host);
    SHOW(create_pool(&own, MISSING_GPU));
    SHOW(create_pool(&own, NOWHERE));
    SHOW(create_pool(&own, {cudaMemLocationTypeHostNuma, 99}));
    SHOW(create_pool(&own, {cudaMemLocationTypeHostNumaCurrent, 0}));
    SHOW(create_pool(&own, GPU, cudaMemAllocationTypeInvalid));
    SHOW(create_pool(&own, GPU, cudaMemAllocationTypeManaged, MIB));

    SHOW(create_pool(&own, GPU));
    SHOW(cudaDeviceSetMemPool(0, of_host));
    SHOW(cudaMemSetMemPool(&gpu, cudaMemAllocationTypeManaged, own));
    SHOW(cudaMemSetMemPool(&host, cudaMemAllocationTypePinned, own));
    SHOW(cudaDeviceSetMemPool(0, own));
    SHOW(cudaDeviceGetMemPool(&found, 0), found == own);
    SHOW(cudaMemGetMemPool(&found, &gpu, cudaMemAllocationTypePinned), found == own);
    SHOW(cudaMallocAsync(&memory, 512, stream), attribute_of(own, cudaMemPoolAttrUsedMemCurrent));
    SHOW(cudaFreeAsync(memory, stream), attribute_of(own, cudaMemPoolAttrUsedMemCurrent));
    SHOW(cudaMemPoolDestroy(own));
    SHOW(cudaDeviceGetMemPool(&found, 0), found == standard);

    int file;
    cudaMemAccessFlags access;
    cudaMemAccessDesc closed = {GPU, cudaMemAccessFlagsProtNone};
    SHOW(cudaMemPoolGetAccess(&access, standard, &gpu), access);
    SHOW(cudaMemPoolGetAccess(&access, standard, &host), access);
    SHOW(cudaMemPoolGetAccess(&access, standard, &missing), access);
    SHOW(cudaMemPoolSetAccess(standard, &closed, 1));
    SHOW(cudaMemPoolExportToShareableHandle(&file, standard, cudaMemHandleTypePosixFileDescriptor, 0));
}

static void host_pool(cudaMemLocation location, cudaMemAllocationType type)
{
    cudaMemPool_t pool;
    cudaMemLocation gpu = GPU, host = HOST;
    cudaMemAccessFlags access;
    cudaMemAccessDesc open = {GPU, cudaMemAccessFlagsProtReadWrite};
    cudaPointerAttributes attributes;
    int *value;

    printf("A pool of type %d at a location of type %d\n", type, location.type);
    SHOW(create_pool(&pool, location, type));
    SHOW(cudaMemPoolGetAccess(&access, pool, &gpu), access);
    SHOW(cudaMemPoolGetAccess(&access, pool, &host), access);
    SHOW(cudaMemPoolSetAccess(pool, &open, 1));
    SHOW(cudaMemPoolGetAccess(&access, pool, &gpu), access);
    SHOW(cudaMallocFromPoolAsync(&value, sizeof *value, pool, stream));
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaPointerGetAttributes(&attributes, value), attributes.type, attributes.hostPointer == value);

    *value = 41;
    increment<<<1, 1, 0, stream>>>(value);
    SHOW(cudaStreamSynchronize(stream), *value);
    SHOW(cudaFreeAsync(value, stream));
    SHOW(cudaMemPoolDestroy(pool));
}

// Describes what an attribute gave, without printing an address. `value` held only ones before.
static void print_attribute(uint64_t value, const char *start)
{
    CUcontext context;
    cudaMemPool_t pool;
    cuCtxGetCurrent(&context);
    cudaDeviceGetDefaultMemPool(&pool, 0);

    if (value == UINT64_MAX)
        printf(" untouched");
    else if (value - address_of(start) < PAGE)
        printf(" start+%d", int(value - address_of(start)));
    else if (value == address_of(context))
        printf(" context");
    else if (value == address_of(pool))
        printf(" pool");
    else if (value >> 8 == UINT64_MAX >> 8)
        printf(" byte:%d", int8_t(value));
    else if (value >> 32 == UINT32_MAX)
        printf(" int:%d", int(value));
    else
        printf(" %lu", value);
}

static void show_pointer(const char *kind, const void *start)
{
    const int attributes[] = {1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13, 14, 16, 17};
    CUdeviceptr inside = address_of(start) + 4;

    printf("%s, one at a time:", kind);
    for (int attribute : attributes) {
        uint64_t value = UINT64_MAX;
        if (CUresult status = cuPointerGetAttribute(&value, CUpointer_attribute(attribute), inside))
            printf(" error:%d", status);
        else
            print_attribute(value, (const char *)start);
    }

    printf("\n%s, as a list:", kind);
    for (int attribute : attributes) {
        uint64_t value = UINT64_MAX;
        void *place = &value;
        if (CUresult status = cuPointerGetAttributes(1, (CUpointer_attribute *)&attribute, &place, inside))
            printf(" error:%d", status);
        else
            print_attribute(value, (const char *)start);
    }
    puts("");
}

static void pointers()
{
    alignas(PAGE) static char registered[PAGE], ordinary[PAGE];
    void *device, *managed, *pinned, *pooled, *symbol, *result;
    cudaMalloc(&device, 1000);
    cudaMallocManaged(&managed, 1000);
    cudaMallocHost(&pinned, 1000);
    cudaMallocAsync(&pooled, 1000, stream);
    cudaHostRegister(registered, sizeof registered, 0);
    cudaGetSymbolAddress(&symbol, variable);

    show_pointer("device", device);
    show_pointer("managed", managed);
    show_pointer("pinned", pinned);
    show_pointer("registered", registered);
    show_pointer("pooled", pooled);
    show_pointer("variable", symbol);
    show_pointer("ordinary", ordinary);

    unsigned long long first, second;
    unsigned synchronous = 1, flags;
    SHOW(cuPointerGetAttribute(&first, CU_POINTER_ATTRIBUTE_BUFFER_ID, address_of(pinned)));
    SHOW(cuPointerGetAttribute(&second, CU_POINTER_ATTRIBUTE_BUFFER_ID, address_of(pinned) + 8), first == second);
    cudaFreeHost(pinned);
    cudaMallocHost(&pinned, 1000);
    SHOW(cuPointerGetAttribute(&second, CU_POINTER_ATTRIBUTE_BUFFER_ID, address_of(pinned)), first == second);
    SHOW(cuPointerGetAttribute(&second, CUpointer_attribute(99), address_of(device)));
    SHOW(cuPointerGetAttributes(0, nullptr, nullptr, address_of(device)));
    SHOW(cuPointerSetAttribute(&synchronous, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address_of(device)));
    SHOW(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address_of(device)), flags & 0xff);
    SHOW(cuPointerSetAttribute(&synchronous, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address_of(ordinary)));
    SHOW(cuPointerSetAttribute(&synchronous, CU_POINTER_ATTRIBUTE_IS_MANAGED, address_of(device)));

    CUdeviceptr address;
    size_t pitch;
    cudaIpcMemHandle_t handle;
    SHOW(cudaMallocManaged(&result, 0), result);
    SHOW(cudaHostGetDevicePointer(&result, managed, 0));
    SHOW(cudaHostGetDevicePointer(&result, pinned, 1));
    SHOW(cudaHostGetFlags(&flags, pinned), flags);
    SHOW(cudaHostGetFlags(&flags, registered), flags);
    SHOW(cudaHostRegister(ordinary, 0, 0));
    SHOW(cudaHostRegister(pinned, 1000, 0));
    SHOW(cudaIpcGetMemHandle(&handle, pooled));
    SHOW(cuMemAllocManaged(&address, 4, 0));
    SHOW(cuMemHostAlloc(&result, 4, 8));
    SHOW(cuMemAllocPitch(&address, &pitch, 100, 2, 3));
    SHOW(cuMemAllocPitch(&address, &pitch, 100, 2, 4), pitch);
    SHOW(cudaFreeAsync(device, stream));
    SHOW(cudaFreeAsync(managed, stream));
    SHOW(cudaFreeAsync(pinned, stream));
}

// The id of a location means nothing unless that is a GPU, so only the types are shown.
static void show_range(const char *start, size_t size)
{
    printf("range:");
    for (auto attribute : {cudaMemRangeAttributeReadMostly, cudaMemRangeAttributePreferredLocation,
                           cudaMemRangeAttributeAccessedBy, cudaMemRangeAttributeLastPrefetchLocation,
                           cudaMemRangeAttributePreferredLocationType, cudaMemRangeAttributeLastPrefetchLocationType}) {
        int value = 99;
        cudaMemRangeGetAttribute(&value, sizeof value, attribute, start, size);
        printf(" %d", value);
    }
    puts("");
}

static void managed_ranges()
{
    char *managed, *device;
    cudaMallocManaged(&managed, 4 * PAGE);
    cudaMalloc(&device, PAGE);

    show_range(managed, 4 * PAGE);
    SHOW(cudaMemAdvise(managed + 1, PAGE, cudaMemAdviseSetReadMostly, NOWHERE));
    SHOW(cudaMemAdvise(managed, 3 * PAGE, cudaMemAdviseSetPreferredLocation, GPU));
    SHOW(cudaMemAdvise(managed + 2 * PAGE, PAGE, cudaMemAdviseSetPreferredLocation, HOST));
    SHOW(cudaMemAdvise(managed + 3 * PAGE, PAGE, cudaMemAdviseSetPreferredLocation, NODE));
    SHOW(cudaMemAdvise(managed, 4 * PAGE, cudaMemAdviseSetAccessedBy, GPU));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseSetAccessedBy, HOST));
    SHOW(cudaMemPrefetchAsync(managed, 2 * PAGE, GPU, 0, stream));
    SHOW(cudaMemPrefetchAsync(managed + 2 * PAGE, PAGE, HOST, 0, stream));
    SHOW(cudaStreamSynchronize(stream));
    show_range(managed, 4 * PAGE);
    show_range(managed + 2 * PAGE, PAGE);

    int users[3], mostly_read;
    void *places[] = {users, &mostly_read};
    size_t sizes[] = {sizeof users, sizeof mostly_read};
    cudaMemRangeAttribute attributes[] = {cudaMemRangeAttributeAccessedBy, cudaMemRangeAttributeReadMostly};
    SHOW(cudaMemRangeGetAttributes(places, sizes, attributes, 2, managed, PAGE), users[0], users[1], users[2],
         mostly_read);
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseUnsetReadMostly, GPU));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseUnsetPreferredLocation, NOWHERE));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseUnsetAccessedBy, GPU));
    show_range(managed, PAGE);

    SHOW(cudaMemRangeGetAttribute(users, 8, cudaMemRangeAttributeReadMostly, managed, PAGE));
    SHOW(cudaMemRangeGetAttribute(users, 6, cudaMemRangeAttributeAccessedBy, managed, PAGE));
    SHOW(cudaMemRangeGetAttribute(users, 4, cudaMemRangeAttribute(99), managed, PAGE));
    SHOW(cudaMemRangeGetAttribute(users, 4, cudaMemRangeAttributeReadMostly, managed, 0));
    SHOW(cudaMemRangeGetAttribute(users, 4, cudaMemRangeAttributeReadMostly, device, PAGE));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemoryAdvise(99), GPU));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseSetPreferredLocation, MISSING_GPU));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseSetPreferredLocation, NOWHERE));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseSetAccessedBy, NODE));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseSetAccessedBy, MISSING_GPU));
    SHOW(cudaMemAdvise(managed, PAGE, cudaMemAdviseSetReadMostly, MISSING_GPU));
    SHOW(cudaMemAdvise(device, PAGE, cudaMemAdviseSetReadMostly, GPU));
    SHOW(cudaMemPrefetchAsync(managed, PAGE, MISSING_GPU, 0, stream));
    SHOW(cudaMemPrefetchAsync(managed, PAGE, NOWHERE, 0, stream));
    SHOW(cudaMemPrefetchAsync(managed, PAGE, GPU, 1, stream));
    SHOW(cudaMemPrefetchAsync(managed, 0, GPU, 0, stream));
    SHOW(cudaMemPrefetchAsync(managed, 5 * PAGE, GPU, 0, stream));
    SHOW(cudaMemPrefetchAsync(device, PAGE, GPU, 0, stream));

    void *starts[] = {managed, managed + PAGE, managed + 3 * PAGE};
    size_t lengths[] = {PAGE, PAGE, PAGE}, firsts[] = {0, 2};
    cudaMemLocation locations[] = {HOST, GPU};
    SHOW(cudaMemPrefetchBatchAsync(starts, lengths, 3, locations, firsts, 2, 0, stream));
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaMemPrefetchBatchAsync(starts, lengths, 3, locations, firsts, 2, 0, 0));
    SHOW(cudaMemPrefetchBatchAsync(starts, lengths, 3, locations, firsts, 2, 1, stream));
    SHOW(cudaMemPrefetchBatchAsync(starts, lengths, 2, locations, firsts, 2, 0, stream));
    SHOW(cudaMemPrefetchBatchAsync(starts, lengths, 0, locations, firsts, 0, 0, stream));
    SHOW(cudaMemDiscardBatchAsync(starts, lengths, 3, 0, stream));
    SHOW(cudaMemDiscardBatchAsync(starts, lengths, 3, 0, 0));
    SHOW(cudaMemDiscardBatchAsync((void **)&device, lengths, 1, 0, stream));
    SHOW(cudaMemDiscardAndPrefetchBatchAsync(starts, lengths, 3, locations, firsts, 2, 0, stream));
    SHOW(cudaStreamSynchronize(stream));
}

static void virtual_memory()
{
    CUmemLocation gpu = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, gpu}, untyped = {};
    CUmemAccessDesc readable = {gpu, CU_MEM_ACCESS_FLAGS_PROT_READ}, open = {gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle, retained;
    CUdeviceptr start;
    unsigned long long access;
    int file;

    SHOW(cuMemCreate(&handle, GRANULE, &untyped, 0));
    SHOW(cuMemCreate(&handle, GRANULE, &properties, 1));
    SHOW(cuMemCreate(&handle, GRANULE, &properties, 0));
    SHOW(cuMemExportToShareableHandle(&file, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    SHOW(cuMemAddressReserve(&start, 3 * GRANULE, 0, 0, 0));
    SHOW(cuMemGetAccess(&access, &gpu, start), access);
    SHOW(cuMemRetainAllocationHandle(&retained, (void *)start));
    SHOW(cuMemMap(start, GRANULE, 0, handle, 0));
    SHOW(cuMemMap(start, GRANULE, 0, handle, 0));
    SHOW(cuMemMap(start + GRANULE, GRANULE, 0, handle, 0));
    SHOW(cuMemGetAccess(&access, &gpu, start), access);
    SHOW(cuMemSetAccess(start, 3 * GRANULE, &open, 1));
    SHOW(cuMemSetAccess(start, 2 * GRANULE, &readable, 1));
    SHOW(cuMemSetAccess(start, GRANULE, &open, 1));
    SHOW(cuMemGetAccess(&access, &gpu, start), access);
    SHOW(cuMemGetAccess(&access, &gpu, start + GRANULE + 8), access);
    show_pointer("mapped", (void *)start);
    SHOW(cuMemRetainAllocationHandle(&retained, (void *)(start + 8)), retained == handle);
    SHOW(cuMemFree(start));
    SHOW(cuMemRelease(retained));
    SHOW(cuMemRelease(handle));
    SHOW(cuMemAddressFree(start, 3 * GRANULE));
    SHOW(cuMemUnmap(start, 2 * GRANULE));
    SHOW(cuMemAddressFree(start, GRANULE));
    SHOW(cuMemAddressFree(start, 3 * GRANULE));
}

int main()
{
    cudaStreamCreate(&stream);
    pool_use();
    current_pools();
    pointers();
    managed_ranges();
    virtual_memory();
    host_pool(HOST, cudaMemAllocationTypePinned);
    host_pool(NODE, cudaMemAllocationTypePinned);
    host_pool(GPU, cudaMemAllocationTypeManaged);
}
