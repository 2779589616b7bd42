// Each case gives a kernel something that only the host can use. Usage: host_objects CASE [fixed].
#include <cstdio>
#include <cstring>
#include <new>

struct Shape {
    __host__ __device__ virtual float area() const { return 0; }
};

struct Square : Shape {
    float side = 2;
    __host__ __device__ float area() const override { return side * side; }
};

struct Table {
    float *values;
};

__host__ __device__ float halve(float x) { return x / 2; }
__device__ float (*device_halve)(float) = halve;

__global__ void construct(Square *square) { new (square) Square; }

__device__ __noinline__ float area_of(const Shape *shape) {
    return shape->area();  // @virtual
}

__global__ void measure(const Shape *shape, float *out) { out[threadIdx.x] = area_of(shape); }

struct Holder {
    alignas(Square) char bytes[sizeof(Square)];
};

__global__ void measure_copy(Holder holder, float *out) { out[threadIdx.x] = area_of((Square *)holder.bytes); }

__global__ void apply(float (*function)(float), float *out) {
    out[threadIdx.x] = function(8);  // @function
}

__global__ void look_up(const Table *table, float *out) {
    out[threadIdx.x] = table->values[0];  // @table
}

int main(int argc, char **argv) {
    bool fixed = argc > 2;
    auto is = [&](const char *name) { return !strcmp(argv[1], name); };
    float *out;
    Square square, *memory;
    cudaMallocManaged(&out, 128);
    cudaMallocManaged(&memory, sizeof square);

    if (is("copied") || is("managed")) {
        if (fixed)
            construct<<<1, 1>>>(memory);
        else if (is("copied"))
            cudaMemcpy(memory, &square, sizeof square, cudaMemcpyDefault);
        else
            new (memory) Square;
        measure<<<1, 32>>>(memory, out);
    } else if (is("by_value")) {
        Holder holder;
        new (holder.bytes) Square;
        measure_copy<<<1, 32>>>(holder, out);
    } else if (is("on_host")) {
        measure<<<1, 32>>>(&square, out);
    } else if (is("function")) {
        float (*function)(float) = halve;
        if (fixed)
            cudaMemcpyFromSymbol(&function, device_halve, sizeof function);
        apply<<<1, 32>>>(function, out);
    } else if (is("table")) {
        Table table{out};
        look_up<<<1, 32>>>(&table, out);
    }

    if (cudaDeviceSynchronize() == cudaSuccess)
        printf("result %g\n", out[0]);
}
