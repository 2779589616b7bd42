// Locals whose debug information, taken at its word, gives a wrong value or a wrong place.
#include <initializer_list>

struct Triple {
    int a;
    float b;
    short c;
};

__device__ int twice(int x)
{
    return 2 * x;
}

__device__ __forceinline__ int mix(int x, Triple triple)
{
    triple.b = triple.b * 0.5f + x;
    return triple.a + x;
}

__global__ void counter(int *out, int n)
{
    int sum = n;
    int product = n + 1;
    int i = n;
    while (i-- > 0) {
        out[2] = i;
        sum += i;
        product *= 2;  // @lap
    }
    out[1] = i + sum + product;  // @after_laps
}

__global__ void dropped(int *out, int n)
{
    int best = n, other = n + 1;
    out[1] = best + other;  // @before_dropping
    best = best + 5;        // @dropped
    other = twice(n);
    out[2] = n;  // @after_dropping
}

#define BUMP total += 3
#define Set(name, value) (name) = (value)

__global__ void macros(int *out, int n)
{
    int total = n, other = n + 1;
    BUMP;
    out[1] = total + other;  // @macro_kept
    BUMP;
    Set(other, n * 5);
    out[2] = n;  // @macro_dropped
}

__global__ void shadowed(int *out, int n)
{
    int w = n + 7;  // @outer_w
    if (n > 0) {
        out[0] = w;  // @before_inner
        int w = out[0] + 1;
        out[1] = w;  // @inner
    }
    out[2] = w;  // @after_inner
    w += out[1];
    out[3] = w;  // @outer_changed
}

__global__ void flags(int *out, int n)
{
    int i = threadIdx.x;
    bool in_range = i < n, leader = i == 0;
    bool last = i == n - 1;
    bool odd = n & 1;
    out[1] = n;  // @flags
    if (in_range)
        out[2] = 1;
    if (leader)
        out[3] = 1;
    if (last)
        out[4] = 1;
    out[0] = n + odd;

    bool reused = (n + i + 1) & 1;
    int count = n + reused;  // @first_use
    reused = i > count;
    out[6] = count + reused;  // @reused
}

__global__ void constants(int *out, int n)
{
    if (n < 0)
        return;
    const int tile = 16;
    auto [first, second, third] = Triple{n, 1.5f, 2};  // @bindings
    out[0] = n + tile + first;                         // @constant
}

__global__ void nested(int *out, int n)
{
    int laps = 2;
    do {
        out[5] = n;
        int left = n + 1;  // @below_store
        do {  // @inner_loop
            out[2] = n;
        } while (--left > 0);
    } while (--laps > 0);
}

__global__ void by_value(int *out, int n)
{
    int v = n;
    v = mix(v, Triple{v + n, 1.5f, 2});  // @inlined_call
    out[0] = v;
}

__global__ void origins(int *out, int n)
{
    __shared__ int cell;
    int at = n * 3 + threadIdx.x;  // @at
    cell = at;
    for (int lap = 0; lap < 3; lap++) {
        int same = out[7] + n;  // @same
        out[lap] = same;        // @use_same
    }
    out[3] = at + cell;  // @use_at
    out[4] = at + n;
}

__global__ void loop_test(int *out, int n)
{
    const int limit = 177;
    do {
        const long long limit = 5;
        out[0] += limit;
        if (n > 7)
            break;
        out[1] += n;
    } while (--n > 0);  // @loop_test
    out[2] = limit;
}

int main()
{
    int *out;
    cudaMalloc(&out, 32);
    cudaMemset(out, 0, 32);
    for (auto kernel : {counter, dropped, macros, shadowed, flags, constants, nested, by_value, origins, loop_test})
        kernel<<<1, 1>>>(out, 2);
    return cudaDeviceSynchronize();
}
