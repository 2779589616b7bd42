// Every texture geometry and addressing mode, at places where filtering is exact, and surfaces.
// nvcc: --fmad=false
#include <cstdio>
#include <vector>

constexpr int SIDE = 4, SAMPLES = 12;
enum Geometry { LINE, PLANE, VOLUME, LAYERS, CUBE, GATHER };

__global__ void sample(cudaTextureObject_t texture, Geometry geometry, float scale, float *out)
{
    int i = threadIdx.x;
    float x = (i * 0.75f - 2.25f) * scale, y = (4.75f - i * 0.5f) * scale, z = (i * 0.25f + 0.25f) * scale;
    switch (geometry) {
    case LINE: out[i] = tex1D<float>(texture, x); break;
    case PLANE: out[i] = tex2D<float>(texture, x, y); break;
    case VOLUME: out[i] = tex3D<float>(texture, x, y, z); break;
    case LAYERS: out[i] = tex2DLayered<float>(texture, x, y, i % 5); break;
    case CUBE: out[i] = texCubemap<float>(texture, i * 0.7f - 4.1f, i % 4 * 2.3f - 3.3f, i % 3 * 3.1f - 3.2f); break;
    case GATHER: float4 g = tex2Dgather<float4>(texture, x, y); out[i] = g.x + 16 * g.y + 256 * g.z + 4096 * g.w;
    }
}

__global__ void surfaces(cudaSurfaceObject_t surface, cudaTextureObject_t bytes, float *out)
{
    int i = threadIdx.x;
    surf2Dwrite(i * 1.5f, surface, i % 6 * 4, i / 6, cudaBoundaryModeZero);
    __syncthreads();
    out[i] = surf2Dread<float>(surface, (i - 3) * 4, 1, cudaBoundaryModeClamp) + tex1Dfetch<uchar2>(bytes, i * 2).y;
}

static cudaArray_t make_array(cudaExtent extent, unsigned flags)
{
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMalloc3DArray(&array, &format, extent, flags);
    std::vector<float> texels(SIDE * SIDE * 6);
    for (size_t i = 0; i < texels.size(); i++)
        texels[i] = i * 7 % 13 + 1;
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(texels.data(), SIDE * sizeof(float), SIDE, SIDE);
    copy.dstArray = array, copy.kind = cudaMemcpyHostToDevice;
    copy.extent = make_cudaExtent(SIDE, extent.height ? SIDE : 1, extent.depth ? extent.depth : 1);
    cudaMemcpy3D(&copy);
    return array;
}

static void show(const float *out)
{
    printf("%s:", cudaGetErrorName(cudaDeviceSynchronize()));
    for (int i = 0; i < SAMPLES; i++)
        printf(" %g", out[i]);
    puts("");
}

int main()
{
    const cudaExtent extents[] = {{SIDE, 0, 0}, {SIDE, SIDE, 0}, {SIDE, SIDE, SIDE}, {SIDE, SIDE, 3}, {SIDE, SIDE, 6},
                                  {SIDE, SIDE, 0}};
    const unsigned flags[] = {0, 0, 0, cudaArrayLayered, cudaArrayCubemap, cudaArrayTextureGather};
    float *out;
    cudaMallocManaged(&out, SAMPLES * sizeof *out);
    cudaResourceDesc resource = {};
    cudaTextureObject_t texture;
    for (int geometry = LINE; geometry <= GATHER; geometry++) {
        resource.res.array.array = make_array(extents[geometry], flags[geometry]);
        for (int mode = 0; mode < (geometry == CUBE ? 1 : geometry == GATHER ? 8 : 16); mode++) {
            cudaTextureDesc sampling = {};
            for (auto &axis : sampling.addressMode)
                axis = cudaTextureAddressMode(mode % 4);
            sampling.normalizedCoords = mode / 4 % 2 == 0;
            sampling.filterMode = cudaTextureFilterMode(mode / 8);
            sampling.borderColor[0] = 0.5f;
            cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
            sample<<<1, SAMPLES>>>(texture, Geometry(geometry), sampling.normalizedCoords ? 1.0f / SIDE : 1, out);
            printf("geometry %d mode %d ", geometry, mode);
            show(out);
            cudaDestroyTextureObject(texture);
        }
    }
    cudaSurfaceObject_t surface;
    resource.res.array.array = make_array(extents[PLANE], cudaArraySurfaceLoadStore);
    cudaCreateSurfaceObject(&surface, &resource);
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.desc = cudaCreateChannelDesc<uchar2>();
    resource.res.linear.sizeInBytes = 32;
    cudaMalloc(&resource.res.linear.devPtr, 32);
    cudaMemset(resource.res.linear.devPtr, 100, 32);
    cudaTextureDesc plain = {};
    cudaCreateTextureObject(&texture, &resource, &plain, nullptr);
    surfaces<<<1, SAMPLES>>>(surface, texture, out);
    show(out);
}
