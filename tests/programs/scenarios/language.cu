// C++ that a debugger must understand. Each line that the kernel prints is an expression and its value at @all.
#include <cstdio>
#include <cuda_fp16.h>

#define SAY(format, ...) printf("%s => " format "\n", #__VA_ARGS__, __VA_ARGS__)

namespace units {
__device__ int ticks = 12;
enum Mode { Slow = -1, Fast = 7 };
}

struct Flags {
    int small : 3;
    unsigned wide : 11;
    bool on : 1;
};

struct Shape {
    short sides;
    __device__ int doubled() const
    {
        return sides * 2;                   // @method
    }
};

struct Tagged {
    double weight;
};

struct Board : Shape, Tagged {
    short cells[2][3];
    union {
        unsigned bits;
        float real;
    };
};

struct Pair {
    float first, second;
};

__constant__ double factors[3] = {0.1, 2.5, -1e20};
extern __shared__ int scratch[];

__device__ __forceinline__ int twice(int v)
{
    int doubled = v * 2;                    // @inlined
    return doubled;
}

__device__ Pair swapped(Pair p)
{
    return {p.second, p.first};             // @swap
}

template <class T> __device__ T larger(T a, T b)
{
    return a > b ? a : b;                   // @template
}

__device__ int factorial(int n)
{
    if (n <= 1)
        return 1;                           // @base
    return n * factorial(n - 1);            // @recurse
}

__global__ void values(int *out, Pair given, unsigned char byte)
{
    int t = threadIdx.x;
    Flags flags = {-3, 1500, true};
    Board board;
    board.sides = 4, board.weight = 0.1, board.real = 1.0f;
    for (int i = 0; i < 6; i++)             // @loop
        board.cells[i / 3][i % 3] = i * t;  // @body
    const char *text = "a\tb";              // @after_loop
    char letter = 'a' + t;
    long long big = -5000000000ll * t;
    unsigned low = 3;
    half small = __float2half(0.333f);
    units::Mode mode = t ? units::Fast : units::Slow;
    Tagged *tagged = &board;
    int &alias = out[t];
    scratch[t] = t + 40;
    alias = twice(t) + board.doubled();     // @calls
    Pair turned = swapped(given);           // @struct_call
    float most = larger(turned.first, 2.5f) + larger(t, 1);
    auto plus_t = [&](int extra) {
        return t + extra;                   // @lambda
    };
    out[t] += plus_t(factorial(4));         // @factorial
    if (t != 2)                             // @all
        return;
    SAY("%d", flags.small * flags.wide + flags.on);
    SAY("%d", board.cells[1][2] - board.sides);
    SAY("%u", board.bits >> 23);
    SAY("%g", tagged->weight * 5);
    SAY("%g", ((Tagged *)&board)->weight + factors[1]);
    SAY("%d", ((Board *)tagged)->sides);
    SAY("%lld", big / 7 % 1000);
    SAY("%u", low - 4);
    SAY("%d", (-1 < low) + 0);
    SAY("%d", letter + byte);
    SAY("%d", (unsigned char)(byte + 100) + text[2]);
    SAY("%g", most / 4 + turned.second);
    SAY("%d", (int)-2.9f + (short)70000);
    SAY("%d", -7 / 2 * 10 + -7 % 2);
    SAY("%d", t > 1 && low ? ~t << 3 : 1);
    SAY("%ld", &board.cells[1][1] - &board.cells[0][0]);
    SAY("%d", *(scratch + t) + alias + units::ticks + mode);
    SAY("%lu", sizeof(Board) + sizeof board.cells[0] + sizeof(unsigned long));
    SAY("%u", threadIdx.x + blockDim.x * gridDim.y);
    SAY("%g", (float)small * 4096);
}

// nvcc's location list for `x` follows the text, so read literally it is wrong in the else branch and after it.
__global__ void branches(int *out)
{
    int x = out[threadIdx.x];
    if (threadIdx.x % 2)
        x = x * 2 + 1;
    else
        out[threadIdx.x + 4] = x;           // @untouched
    int laps = 0;
    while (x < 100) {
        x += 30;                            // @lap
        laps++;
    }
    out[threadIdx.x] = x + laps;            // @joined
}

int main()
{
    int *out;
    cudaMallocManaged(&out, 8 * sizeof *out);
    values<<<1, 4, 4 * sizeof(int)>>>(out, {1.5f, -8}, 200);
    branches<<<1, 4>>>(out);
    cudaDeviceSynchronize();
    printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
}
