// The rules of batched copies, of copies with arrays, and of the queries about arrays and textures.
// nvcc: -lcuda
#include "rules.cuh"

constexpr size_t COUNT = 32, SIZE = COUNT * sizeof(int);

static cudaStream_t stream;
static int numbers[COUNT], *device;

static void show_device()
{
    int seen[COUNT];
    cudaStreamSynchronize(stream);
    cudaMemcpy(seen, device, SIZE, cudaMemcpyDeviceToHost);
    for (int value : seen)
        printf(" %d", value);
    puts("");

    cudaMemset(device, 0, SIZE);
    cudaDeviceSynchronize();
}

static void batches()
{
    void *to[] = {device, device + 8, device + 16};
    const void *from[] = {numbers + 4, numbers, numbers + 20};
    size_t sizes[] = {8, 12, 4}, empty[] = {8, 0, 4}, too_long[] = {8, 12, SIZE}, firsts[] = {0, 2}, late[] = {1, 2};
    cudaMemcpyAttributes attributes[] = {{cudaMemcpySrcAccessOrderStream}, {cudaMemcpySrcAccessOrderDuringApiCall}};
    cudaMemcpyAttributes unordered = {};

    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, firsts, 2, stream));
    show_device();
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, firsts, 2, 0));
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 0, attributes, firsts, 0, stream));
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, firsts, 0, stream));
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 2, attributes, firsts, 2, stream));
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, late, 2, stream));
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, &unordered, firsts, 1, stream));
    SHOW(cudaMemcpyBatchAsync(to, from, too_long, 3, attributes, firsts, 2, stream));
    show_device();
    SHOW(cudaMemcpyBatchAsync(to, from, empty, 3, attributes, firsts, 2, stream));
    show_device();
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, (size_t *)nullptr, 1, stream));
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, firsts, 2, cudaStreamPerThread));
    cudaDeviceSynchronize();
    show_device();

    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, firsts, 1, stream));
    SHOW(cudaStreamEndCapture(stream, &graph));
}

static void volume_batches()
{
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMalloc3DArray(&array, &format, {4, 4, 2});

    cudaMemcpy3DBatchOp in = {{cudaMemcpyOperandTypePointer}, {cudaMemcpyOperandTypeArray}, {4, 4, 2},
                              cudaMemcpySrcAccessOrderStream};
    in.src.op.ptr.ptr = numbers;
    in.dst.op.array = {array};
    SHOW(cudaMemcpy3DBatchAsync(1, &in, 0, stream));

    cudaMemcpy3DBatchOp out = {in.dst, in.src, {2, 2, 2}, cudaMemcpySrcAccessOrderStream};
    out.src.op.array.offset = {1, 2, 0};
    out.dst.op.ptr = {device, 3, 4};
    SHOW(cudaMemcpy3DBatchAsync(1, &out, 0, stream));
    show_device();

    SHOW(cudaMemcpy3DBatchAsync(1, &out, 1, stream));
    SHOW(cudaMemcpy3DBatchAsync(1, &out, 0, 0));
    SHOW(cudaMemcpy3DBatchAsync(0, &out, 0, stream));
    SHOW((out.dst.op.ptr.rowLength = 1, cudaMemcpy3DBatchAsync(1, &out, 0, stream)));
    SHOW((in.extent.depth = 0, cudaMemcpy3DBatchAsync(1, &in, 0, stream)));
    SHOW((in.extent.depth = 3, cudaMemcpy3DBatchAsync(1, &in, 0, stream)));

    CUcontext context;
    cuCtxGetCurrent(&context);
    CUDA_MEMCPY3D_PEER peer = {};
    peer.srcMemoryType = CU_MEMORYTYPE_ARRAY, peer.srcArray = CUarray(array), peer.srcZ = 1;
    peer.dstMemoryType = CU_MEMORYTYPE_DEVICE, peer.dstDevice = address_of(device);
    peer.WidthInBytes = 2 * sizeof(int), peer.Height = 3, peer.Depth = 1;
    peer.srcContext = peer.dstContext = context;
    SHOW(cuMemcpy3DPeer(&peer));
    SHOW((peer.dstXInBytes = 0, peer.dstY = 8, peer.dstPitch = 8, cuMemcpy3DPeerAsync(&peer, stream)));
    show_device();
}

static void flat_array_copies()
{
    CUarray first, second, plane;
    CUDA_ARRAY_DESCRIPTOR row = {COUNT, 0, CU_AD_FORMAT_SIGNED_INT32, 1}, rows = {8, 4, CU_AD_FORMAT_SIGNED_INT32, 1};
    int seen[COUNT] = {};
    cuArrayCreate(&first, &row);
    cuArrayCreate(&second, &row);
    cuArrayCreate(&plane, &rows);

    SHOW(cuMemcpyHtoA(first, 0, numbers, SIZE));
    SHOW(cuMemcpyHtoAAsync(second, 0, seen, SIZE, stream));
    SHOW(cuMemcpyAtoA(second, 8, first, 16, 12));
    SHOW(cuMemcpyAtoD(address_of(device), second, 4, 20));
    SHOW(cuMemcpyDtoA(second, 40, address_of(device + 1), 8));
    SHOW(cuMemcpyAtoH(seen, second, 40, 8), seen[0], seen[1]);
    SHOW(cuMemcpyAtoHAsync(seen, first, 40, 4, stream));
    SHOW(cuStreamSynchronize(stream), seen[0]);
    show_device();
    SHOW(cuMemcpyHtoA(first, 4, numbers, SIZE));
    SHOW(cuMemcpyHtoA(first, 2, numbers, 4));
    SHOW(cuMemcpyHtoA(first, 0, numbers, 6));
    SHOW(cuMemcpyHtoA(plane, 0, numbers, SIZE));

    SHOW(cudaMemcpyToArray(cudaArray_t(plane), 0, 0, numbers, SIZE, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyArrayToArray(cudaArray_t(first), 4, 0, cudaArray_t(plane), 24, 1, 16));
    SHOW(cuMemcpyAtoD(address_of(device), first, 0, SIZE));
    show_device();
}

static void array_queries()
{
    CUarray array, level;
    CUmipmappedArray mipmap;
    CUDA_ARRAY_DESCRIPTOR flat = {8, 4, CU_AD_FORMAT_HALF, 2};
    CUDA_ARRAY3D_DESCRIPTOR shape = {16, 4, 2, CU_AD_FORMAT_FLOAT, 4};
    CUDA_ARRAY_SPARSE_PROPERTIES sparse;
    CUDA_ARRAY_MEMORY_REQUIREMENTS requirements;
    cudaArraySparseProperties runtime_sparse;

    SHOW(cuArrayCreate(&array, &flat));
    SHOW(cuArrayGetDescriptor(&flat, array), flat.Width, flat.Height, flat.Format, flat.NumChannels);
    SHOW(cuArrayGetSparseProperties(&sparse, array));
    SHOW(cudaArrayGetSparseProperties(&runtime_sparse, cudaArray_t(array)));
    SHOW(cuArrayGetMemoryRequirements(&requirements, array, 0));
    SHOW(cuArrayGetPlane(&level, array, 0));

    SHOW(cuMipmappedArrayCreate(&mipmap, &shape, 3));
    SHOW(cuMipmappedArrayGetLevel(&level, mipmap, 3));
    SHOW(cuMipmappedArrayGetLevel(&level, mipmap, 2));
    SHOW(cuArray3DGetDescriptor(&shape, level), shape.Width, shape.Height, shape.Depth, shape.NumChannels);
    SHOW(cuArrayGetDescriptor(&flat, level), flat.Width, flat.Height);
    SHOW(cuMipmappedArrayGetSparseProperties(&sparse, mipmap));
    SHOW(cuMipmappedArrayGetMemoryRequirements(&requirements, mipmap, 0));
    SHOW(cuMipmappedArrayDestroy(mipmap));
    SHOW(cuMipmappedArrayDestroy(nullptr));
}

static void show_texture(cudaTextureObject_t texture)
{
    cudaTextureDesc sampling;
    CUDA_TEXTURE_DESC driver_sampling;
    SHOW(cudaGetTextureObjectTextureDesc(&sampling, texture), sampling.addressMode[0], sampling.addressMode[1],
         sampling.filterMode, sampling.readMode, sampling.normalizedCoords,
         sampling.maxAnisotropy, sampling.maxMipmapLevelClamp, sampling.disableTrilinearOptimization);
    SHOW(cuTexObjectGetTextureDesc(&driver_sampling, texture), driver_sampling.addressMode[1], driver_sampling.flags);
}

static void texture_queries()
{
    cudaArray_t array;
    cudaChannelFormatDesc bytes = cudaCreateChannelDesc<uchar2>();
    cudaMallocArray(&array, &bytes, 8, 8, cudaArraySurfaceLoadStore);

    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    cudaResourceDesc resource = {cudaResourceTypeArray, {array}}, found;
    cudaResourceViewDesc view;
    CUDA_RESOURCE_DESC driver_found;
    CUDA_RESOURCE_VIEW_DESC driver_view;
    cudaTextureDesc sampling = {{cudaAddressModeMirror, cudaAddressModeBorder}, cudaFilterModeLinear,
                                cudaReadModeNormalizedFloat, 0, {0, 0.5f}, 1, 4};
    sampling.maxMipmapLevelClamp = 2, sampling.disableTrilinearOptimization = 1;

    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    SHOW(cudaGetTextureObjectResourceDesc(&found, texture), found.resType, found.res.array.array == array);
    SHOW(cudaGetTextureObjectResourceViewDesc(&view, texture));
    SHOW(cuTexObjectGetResourceViewDesc(&driver_view, texture));
    show_texture(texture);
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    SHOW(cudaGetSurfaceObjectResourceDesc(&found, surface), found.resType, found.res.array.array == array);
    SHOW(cuSurfObjectGetResourceDesc(&driver_found, surface), driver_found.res.array.hArray == CUarray(array));

    sampling = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {device, cudaCreateChannelDesc<float2>(), SIZE};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    SHOW(cudaGetTextureObjectResourceDesc(&found, texture), found.res.linear.devPtr == device, found.res.linear.desc.y,
         found.res.linear.desc.f, found.res.linear.sizeInBytes);
    SHOW(cuTexObjectGetResourceDesc(&driver_found, texture), driver_found.res.linear.format,
         driver_found.res.linear.numChannels, driver_found.res.linear.sizeInBytes);
    show_texture(texture);

    CUDA_TEXTURE_DESC driver_sampling = {};
    driver_found.resType = CU_RESOURCE_TYPE_PITCH2D;
    driver_found.res.pitch2D = {address_of(device), CU_AD_FORMAT_SIGNED_INT32, 1, 6, 4, 32};
    SHOW(cuTexObjectCreate(&texture, &driver_found, &driver_sampling, nullptr));
    SHOW(cudaGetTextureObjectResourceDesc(&found, texture), found.res.pitch2D.desc.x, found.res.pitch2D.width,
         found.res.pitch2D.height, found.res.pitch2D.pitchInBytes);
    show_texture(texture);
    SHOW(cudaDestroyTextureObject(texture));
    SHOW(cudaGetTextureObjectResourceDesc(&found, texture));
    SHOW(cudaGetTextureObjectResourceDesc(&found, 0));
}

int main()
{
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = i + 1;
    cudaStreamCreate(&stream);
    cudaMalloc(&device, SIZE);
    cudaMemset(device, 0, SIZE);

    batches();
    volume_batches();
    flat_array_copies();
    array_queries();
    texture_queries();
}
