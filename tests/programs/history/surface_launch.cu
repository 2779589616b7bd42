// A kernel that a real GPU runs alone, since it uses a surface.
__global__ void paint(cudaSurfaceObject_t surface, int *out)
{
    surf2Dwrite(1, surface, 0, 0);
    out[blockIdx.x] = 4;
}

int main()
{
    cudaResourceDesc resource = {.resType = cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMallocArray(&resource.res.array.array, &format, 4, 4, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &resource);

    int *out;
    cudaMalloc(&out, 2 * sizeof *out);
    paint<<<2, 1>>>(surface, out);
    return cudaDeviceSynchronize();
}
