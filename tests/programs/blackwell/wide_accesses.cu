// On Blackwell, a structure that is aligned to 32 bytes moves in one access. The argument chooses a bug.
#include <cstdio>
#include <string>

struct __align__(32) Row {
    float v[8];
};

struct __align__(32) Point {
    double v[4];
};

constexpr int BLOCKS = 8, THREADS = 64, COUNT = BLOCKS * THREADS;

template <class T> __global__ void copy(T *to, const T *from, int step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i * step % COUNT];
}

__global__ void collide(Row *to, const Row *from)
{
    to[threadIdx.x / 2] = from[threadIdx.x]; // @collide
}

__global__ void add_up(float *total, const Row *from)
{
    Row row = from[0];
    *total = row.v[0] + row.v[1] + row.v[2] + row.v[3] + row.v[4] + row.v[5] + row.v[6] + row.v[7];
}

// An element that is written "_" is left alone, so here it may lie beyond the allocation.
__global__ void swap_ends(double *three)
{
    asm volatile("{ .reg .f64 first, last; ld.global.v4.f64 {first, _, last, _}, [%0];"
                 "st.global.v4.f64 [%0], {last, _, first, _}; }" ::"l"(three)
                 : "memory");
}

template <class T> T *allocate(size_t count)
{
    T *memory;
    cudaMallocManaged(&memory, count * sizeof(T));
    return memory;
}

template <class T> int count_wrong(int step)
{
    constexpr int LENGTH = sizeof(T::v) / sizeof(T::v[0]);
    T *from = allocate<T>(COUNT), *to = allocate<T>(COUNT);
    for (int i = 0; i < COUNT * LENGTH; i++)
        from[i / LENGTH].v[i % LENGTH] = i + 1;
    cudaMemset(to, 0, COUNT * sizeof(T));

    copy<<<BLOCKS, THREADS>>>(to, from, step);
    cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0; i < COUNT * LENGTH; i++)
        wrong += to[i / LENGTH].v[i % LENGTH] != from[i / LENGTH * step % COUNT].v[i % LENGTH];
    return wrong;
}

int main(int count, char **arguments)
{
    std::string bug = count > 1 ? arguments[1] : "";
    if (bug.empty()) {
        int wrong = 0;
        for (int step : {1, 0, 7})
            wrong += count_wrong<Row>(step) + count_wrong<Point>(step);

        double *three = allocate<double>(3);
        for (int i = 0; i < 3; i++)
            three[i] = i + 1;
        swap_ends<<<1, 1>>>(three);
        cudaDeviceSynchronize();
        printf("%d wrong, and %g %g %g\n", wrong, three[0], three[1], three[2]);
        return 0;
    }

    Row *to, *from;
    const float values[16] = {1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 9};
    cudaMalloc(&to, bug == "overrun" ? 48 : 64);
    cudaMalloc(&from, sizeof values);
    cudaMemcpy(from, values, bug == "unwritten" ? 28 : sizeof values, cudaMemcpyHostToDevice);

    if (bug == "race")
        collide<<<1, 2>>>(to, from);
    else if (bug == "unwritten")
        add_up<<<1, 1>>>(to->v, from);
    else if (bug == "misaligned")
        copy<<<1, 1>>>((Row *)&to->v[4], from, 1);
    else
        copy<<<1, 2>>>(to, from, 1);
    cudaDeviceSynchronize();
}
