// Constants and aliases that nvcc's debug information lacks, which are pasted at the lines that use them.
#include <cstdint>
#include <limits>
#include <type_traits>

#include "show.h"
#include "tiles/config.h"

constexpr int kTile = 2 * WARP_SIZE, kHalf = kTile / 2;
const float kThird = 1.0f / 3;
constexpr uint8_t kWrapped = static_cast<uint8_t>(kTile * 5);
constexpr int kTruncated = 2.75;
static constexpr unsigned long long kHuge{1ull << 40};
constexpr int kSize = 100;
constexpr int kFromFlag = TILE + 1;
enum { kZero, kOne, kTen = kOne * 10, kEleven };
enum { kUnsigned = 1u, kWraps = kUnsigned - 2 > 0 };
enum class Mode : short { Plain, Fused = 4, Split };
typedef float floatX;

template <class T> constexpr int kBits = sizeof(T) * 8;
template <> constexpr int kBits<bool> = 1;

__host__ __device__ constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
__host__ __device__ constexpr int log2_of(int n) { return n <= 1 ? 0 : 1 + log2_of(n / 2); }
template <class T> __host__ __device__ constexpr T larger(T a, T b) { return a < b ? b : a; }

__host__ __device__ constexpr int sum_to(int n)
{
    int sum = 0;
    for (int i = 1; i <= n; i++)
        sum += i;
    return sum;
}

// Only the host's debug information could give this, and config.h shows that the host's value might differ.
constexpr int kLooped = sum_to(4);
constexpr float kLowest = std::numeric_limits<float>::lowest();

namespace outer {
constexpr int kSize = 200;
constexpr int kOuter = kSize + 1;

namespace inner {
constexpr int kSize = 300;
} // namespace inner

namespace {
constexpr int kHidden = inner::kSize + ::kSize;
} // namespace
} // namespace outer

namespace short_name = outer::inner;

namespace used {
constexpr int kNominated = 6;
} // namespace used

using namespace used;

// The debug information has only one of these, which proves the flag.
#ifdef USE_WIDE
typedef long long Index;
constexpr int kIndexBits = 64;
#else
typedef int Index;
constexpr int kIndexBits = 32;
#endif

template <int M, int N = M * 2> struct Shape {
    static constexpr int kM = M;
    static const int kN = N;
    enum { kCount = kM * kN };
};

template <class T> struct Traits {
    static constexpr int kVector = 16 / sizeof(T);
    using Acc = float;
};

template <> struct Traits<double> {
    static constexpr int kVector = 7;
    typedef double Acc;
};

template <class T> struct Traits<T *> : Traits<T> {
    static constexpr int kIndirect = 1;
};

template <int M, int N> struct Traits<Shape<M, N>> {
    static constexpr int kVector = M - N;
};

template <int N> struct Factorial {
    static constexpr long value = N * Factorial<N - 1>::value;
};

template <> struct Factorial<0> {
    static constexpr long value = 1;
};

template <class T, class = void> struct Chosen {
    static constexpr int value = 1;
};

template <class T> struct Chosen<T, std::enable_if_t<(sizeof(T) > 4)>> {
    static constexpr int value = 2;
};

// Only overload resolution tells which of these applies.
template <class T, class = void> struct HasM {
    static constexpr int value = 0;
};

template <class T> struct HasM<T, decltype(void(T::kM))> {
    static constexpr int value = 1;
};

template <class T> struct Base {
    static constexpr int kSize = 400;
};

struct PlainBase {
    static constexpr int kInherited = 5;
};

template <class T, class Tile, Mode mode> struct Kernel : Base<T>, PlainBase {
    using Acc = typename Traits<T>::Acc;
    using Wide = std::conditional_t<mode == Mode::Split, long long, short>;
    static constexpr int kStages = Tile::kCount / kInherited + (mode == Mode::Split);

    __device__ void run()
    {
        SHOW(kStages + kLate);
        SHOW(kSize); // A dependent base is not searched.
        SHOW(Base<T>::kSize + Kernel::kInherited);
        SHOW(sizeof(Acc) * 100 + sizeof(Wide));
        SHOW((Acc)1 / 3);
        SHOW(Tile::kN + Traits<T>::kVector);
        finish<3>();
    }

    template <int kExtra> __device__ void finish();

    static constexpr int kLate = 1000;
};

template <class U, class Shape_, Mode mode> template <int kExtra> __device__ void Kernel<U, Shape_, mode>::finish()
{
    constexpr int total = kStages * kExtra + Shape_::kM;
    SHOW(total);
}

namespace outer {
__device__ void in_namespace()
{
    SHOW(kSize + ::kSize + inner::kSize + kHidden);
    using inner::kSize;
    SHOW(kSize + kOuter);
}
} // namespace outer

__device__ int kShadowed = 1;

template <int BM, class T> __global__ void use_constants(Index *out)
{
    SHOW(kTile + kHalf);
    SHOW(kThird);
    SHOW(kWrapped + kTruncated + kHuge);
    SHOW(kEleven + (int)Mode::Split);
    SHOW(kWraps);
    SHOW(kBits<T> + kBits<bool>);
    SHOW(ceil_div(kTile, 5) + log2_of(kTile) + larger(1.5, 0.5));
    SHOW(kLowest);
    SHOW(outer::kOuter + short_name::kSize);
    SHOW(Shape<BM>::kCount + Shape<BM, (kTile >> 2)>::kN);
    SHOW(Traits<T>::kVector + Traits<T *>::kVector * 10 + Traits<T *>::kIndirect * 100);
    SHOW(Traits<Shape<BM>>::kVector);
    SHOW(Factorial<BM>::value);
    SHOW(Chosen<T>::value);
    SHOW(sizeof(floatX) + kNominated);
    SHOW(kIndexBits + sizeof(Index));

    constexpr int rows = BM * 3;
    const int columns = rows + kSize;
    constexpr int offsets[] = {1, rows, 9};
    using Tile = Shape<rows>;
    SHOW(columns + Tile::kN + offsets[1]);
    {
        constexpr int rows = 77;
        constexpr int kShadowed = 78;
        SHOW(rows + kShadowed + columns);
    }
    SHOW(rows);

    auto scaled = [=](int factor) {
        constexpr int twice = 2 * rows;
        SHOW(twice + columns);
        return factor * twice;
    };

    Kernel<T, Tile, Mode::Split> kernel;
    kernel.run();
    SHOW(kernel.kStages);
    outer::in_namespace();

    int kSize = out[0] + 9;
    out[1] = scaled(kSize) + kLooped + kFromFlag + HasM<Tile>::value; // @refusals
}

int main()
{
    Index *out;
    cudaMalloc(&out, 2 * sizeof *out);
    cudaMemset(out, 0, 2 * sizeof *out);
    use_constants<4, float><<<1, 1>>>(out);
    use_constants<5, double><<<1, 1>>>(out);
    cudaDeviceSynchronize();
}
