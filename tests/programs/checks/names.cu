// Each kernel has one bug, and other names for the same memory. Usage: names KERNEL. The line that is marked with the
// kernel's name is where it is reported.
#include <cstring>

struct Span {
    float *q;
};

struct Pair {
    float *from, *to;
};

struct Record {
    float head[2];
    float tail[30];
};

struct View {
    float *cells;
    __device__ float &operator[](int i) const { return cells[i]; }
};

__global__ void member_alias(float *out) {
    Span alias{out};
    out[threadIdx.x + 1] = 1;  // @member_alias
}

__global__ void through_member(float *out) {
    Span alias{out};
    alias.q[threadIdx.x + 1] = 1;  // @through_member
}

__global__ void plain_alias(float *out) {
    float *alias = out;
    alias[0] = 0;
    out[threadIdx.x + 1] = 0;  // @plain_alias
}

__global__ void through_alias(float *out) {
    float *alias = out;
    alias[threadIdx.x + 1] = 1;  // @through_alias
}

__global__ void written_of_two(float *out) {
    float *a = out, *b = out;
    if (threadIdx.x == 0)
        a[32] = b[1];  // @written_of_two
}

__global__ void read_of_two(float *out) {
    float *a = out, *b = out;
    if (threadIdx.x == 0)
        a[1] = b[32];  // @read_of_two
}

__global__ void second_member(float *out) {
    Pair pair{out, out};
    pair.to[threadIdx.x + 1] = pair.from[0] * 0;  // @second_member
}

__global__ void inner_pointer(float *out) {
    float *half = out + 16;
    *(half + 16) = 1;  // @inner_pointer
}

__global__ void by_reference(float *out) {
    float &beyond = out[32];
    beyond = 1;  // @by_reference
}

__global__ void beside_reference(float *out) {
    float &beyond = out[32];
    out[32] = 1;  // @beside_reference
}

__global__ void member_array(Record *record) {
    record->tail[threadIdx.x / 31 * 30] = 1;  // @member_array
}

__global__ void cast(float *out) {
    float4 *quads = (float4 *)out;
    quads[threadIdx.x / 31 * 8] = float4{};  // @cast
}

__global__ void stepped(float *out) {
    float *p = out + 32;
    *p++ = 1;  // @stepped
}

__global__ void accessor(float *out) {
    View view{out};
    view[threadIdx.x + 1] = 1;  // @accessor
}

__global__ void atomic(float *out) {
    float *alias = out;
    atomicAdd(&out[threadIdx.x + 1], *alias);  // @atomic
}

__global__ void carved(float *out) {
    extern __shared__ char raw[];
    int *keys = (int *)raw;
    double *values = (double *)(keys + 31 * blockDim.y);
    keys[threadIdx.x] = 1;
    if (threadIdx.x == 0)
        values[threadIdx.x] = 2;  // @carved
}

__global__ void carved_race(float *out) {
    extern __shared__ char raw[];
    int *keys = (int *)raw;
    int *counts = keys + 32;
    counts[threadIdx.x / 2] = threadIdx.x;  // @carved_race
}

__global__ void carved_unwritten(float *out) {
    extern __shared__ char raw[];
    int *keys = (int *)raw;
    float *weights = (float *)(keys + 32);
    keys[threadIdx.x] = 1;
    out[threadIdx.x] = keys[threadIdx.x] * weights[threadIdx.x];  // @carved_unwritten
}

__global__ void shared_alias(float *out) {
    __shared__ float tile[32];
    float *row = tile + 16;
    tile[threadIdx.x + 1] = 1;  // @shared_alias
}

__global__ void two_nulls(float *out) {
    float *first = nullptr, *second = nullptr;
    if (threadIdx.x < 100)
        first = out - (long)out / 4, second = first;
    second[2] = 1;  // @two_nulls
}

__device__ __noinline__ int unset(bool is_set) {
    int result;
    if (is_set)
        result = 1;
    return result;
}

__global__ void other_unassigned(float *out) {
    int later;
    if (threadIdx.x > 100)
        later = 1;
    out[threadIdx.x] = unset(threadIdx.x > 100) * 2;  // @other_unassigned
    if (threadIdx.x > 100)
        out[0] = later;
}

int main(int argc, char **argv) {
    float *out;
    cudaMalloc(&out, 128);
    cudaMemset(out, 0, 128);

#define KERNEL(name) if (!strcmp(argv[1], #name)) name<<<1, 32, 512>>>(out);
    KERNEL(member_alias) KERNEL(through_member) KERNEL(plain_alias) KERNEL(through_alias) KERNEL(written_of_two)
    KERNEL(read_of_two) KERNEL(second_member) KERNEL(inner_pointer) KERNEL(by_reference) KERNEL(beside_reference)
    KERNEL(cast) KERNEL(stepped) KERNEL(accessor) KERNEL(atomic) KERNEL(carved) KERNEL(carved_race)
    KERNEL(carved_unwritten) KERNEL(shared_alias) KERNEL(two_nulls) KERNEL(other_unassigned)
    if (!strcmp(argv[1], "member_array"))
        member_array<<<1, 32>>>((Record *)out);
    cudaDeviceSynchronize();
}
