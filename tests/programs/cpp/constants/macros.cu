// Macros of every kind, which are pasted at the lines that use them.
#include <cfloat>
#include <cstdint>

#include <tiles/config.h>

#include "show.h"
#include "tiles/config.h"

#define COLUMNS 4
#define IDX(row, column) ((row) * COLUMNS + (column))
#define FLOAT4(value) (reinterpret_cast<float4 *>(&(value))[0])
#define floatX float
#define UNBRACKETED 1 + 2
#define NEGATIVE -3
#define JOIN(a, b) a##b
#define JOIN_EXPANDED(a, b) JOIN(a, b)
#define SIZE4 44
#define FIRST(first, ...) first
#define SUM3(a, b, c) ((a) + (b) + (c))
#define APPLY(function, ...) function(__VA_ARGS__)
#define SMALL 1e-3f /* A comment that goes on
#define SMALL 2 */
#define TWO_LINES(x) \
    ((x) * \
     (x))
#define LATER (DEFINED_LATER + 1)
#define DEFINED_LATER 6
#define STEP 1

#if 0
#define COLUMNS 99
#endif

#ifdef USE_FAST
#define SPEED 10
#else
#define SPEED 1
#endif

template <class T> struct Packed {
    static constexpr int size = 16 / sizeof(T);
    T lanes[size];

    __device__ T first() const { return lanes[0]; }
};

// REAL is in doubt, but the debug information says which class this stands for.
typedef Packed<REAL> Vector;

__global__ void use_macros(float *data, int n)
{
    Vector vector = {};
    SHOW(Vector::size + vector.first());
    SHOW(WARP_SIZE - 33);
    SHOW(CEIL_DIV(WARP_SIZE, 5) + MOST_BLOCKS);
    SHOW(data[IDX(1, IDX(0, 2))]);
    SHOW(FLOAT4(data[4]).z);
    SHOW(sizeof(floatX) + (floatX)1 / 4);
    SHOW(UNBRACKETED * 3 -NEGATIVE);
    SHOW(JOIN_EXPANDED(SIZE, COLUMNS) + JOIN(1, 5) + JOIN(, 7));
    SHOW(FIRST(5, 6, 7) + APPLY(SUM3, 1, 2, (3)));
    SHOW(SMALL + TWO_LINES(LATER));
    SHOW(-FLT_MAX);
    SHOW(-INFINITY);
    SHOW(M_PI + INT_MAX + UINT32_MAX);
    SHOW(data != NULL);

    SHOW(STEP);
#undef STEP
#define STEP 2
    SHOW(STEP);

    // A macro is not expanded within itself.
#define data (data + 1)
    SHOW(*data);
#undef data

    // That this branch has code proves the flag, and so settles SPEED.
#ifdef USE_FAST
    SHOW(SPEED);
#endif

    for (int i = 0; i < CEIL_DIV(n, COLUMNS); i++)
        data[IDX(i, 0)] = TILE + sizeof(REAL) + i; // @flags
}

#undef STEP
#define STEP 3

int main()
{
    float values[16];
    for (int i = 0; i < 16; i++)
        values[i] = 0.5f * i;

    float *data;
    cudaMalloc(&data, sizeof values);
    cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
    use_macros<<<1, 1>>>(data, 16);
    cudaDeviceSynchronize();
    printf("host: %g\n", values[IDX(STEP, MOST_BLOCKS)]); // @host
}
