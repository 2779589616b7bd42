// What went with CUDA 12: texture and surface references, and the older device-side launch. It checks itself.
// nvcc: -rdc=true
#include <cassert>
#include <cstdio>

texture<int> line;
texture<float, 2> plane;
surface<void, 2> canvas;

__global__ void paint() { surf2Dwrite(10.0f * threadIdx.x, canvas, threadIdx.x * sizeof(float), 0); }

__global__ void twice(float *out) { *out *= 2; }

__global__ void look(float *out)
{
    out[0] = tex1Dfetch(line, 2);
    out[1] = tex2D(plane, 2.0f, 0.5f);
    twice<<<1, 1>>>(out);
}

int main()
{
    int numbers[] = {5, 6, 7}, *memory;
    float *out;
    cudaArray_t array;
    cudaMallocManaged(&out, 4 * sizeof *out);
    cudaMalloc(&memory, sizeof numbers);
    cudaMemcpy(memory, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    cudaMallocArray(&array, &plane.channelDesc, 4, 1, cudaArraySurfaceLoadStore);
    assert(!cudaBindTexture(nullptr, line, memory) && !cudaBindTextureToArray(plane, array));
    assert(!cudaBindSurfaceToArray(canvas, array));
    paint<<<1, 4>>>();
    look<<<1, 1>>>(out);
    plane.filterMode = cudaFilterModeLinear;
    look<<<1, 1>>>(out + 2);
    assert(!cudaDeviceSynchronize() && !cudaUnbindTexture(line));
    assert(out[0] == 14 && out[1] == 20 && out[2] == 14 && out[3] == 15);
    puts("passed");
}
