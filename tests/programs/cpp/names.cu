// Prints the text and the value of expressions that name template parameters, types, captures and members.
// nvcc: --extended-lambda -std=c++20
#include <cstdio>

#define SHOW(part, ...) printf("%s|%s|%lld\n", part, #__VA_ARGS__, (long long)(__VA_ARGS__))

// Gives a breakpoint a line of its own, in an optimised build too.
#define STOP() asm volatile("nanosleep.u32 0;")

enum class Mode : char { Plain, Fast };

__device__ int level = 1;

namespace geometry {
__device__ int level = 2;

inline namespace second_version {
template <class T, int N = 2> struct Box {
    T items[N];
};
} // namespace second_version

struct Params {
    int width, height;
};

struct Shape {
    int id = 10;
};

struct Colour {
    int id = 20;
};

template <int N> struct Counted {
    int count = N;
};

struct Sprite : Shape, Colour, Counted<5> {
    using Base = Counted<5>;
    int count = 30;

    __device__ void draw()
    {
        Sprite &self = *this;
        SHOW("members", count + Counted<5>::count * 100);
        SHOW("members", Shape::id);
        SHOW("members", this->Colour::id);
        SHOW("members", self.geometry::Colour::id);
        SHOW("members", self.Counted::count);
        SHOW("members", level);
        SHOW("members", ::level);
        SHOW("members", geometry::level);
        STOP(); // @members
    }
};
} // namespace geometry

namespace audio {
struct Params {
    char volume;
};
} // namespace audio

template <class T, int N> struct Tile {
    template <bool Transposed, Mode M, class... Rest> __device__ __forceinline__ void load(Rest...) const
    {
        SHOW("inlined", N * sizeof(T));
        SHOW("inlined", Transposed ? N : -N);
        SHOW("inlined", (int)M);
        SHOW("inlined", sizeof...(Rest));
        STOP(); // @inlined
    }

    template <long Offset> __device__ void store();
};

// The parameters have other names here than in the class.
template <class Element, int Count>
template <long Shift>
__device__ void Tile<Element, Count>::store()
{
    SHOW("out of line", Shift + Count);
    SHOW("out of line", sizeof(Element[Count]));
    STOP(); // @out of line
}

// The parameters are in another order here than the arguments are.
template <int N, class T> struct Tile<const geometry::Box<T, N> *, 1> {
    __device__ Tile() : spare{N}
    {
        SHOW("specialised", N);
        SHOW("specialised", sizeof(T));
        STOP(); // @specialised
    }

    int spare;
};

template <int BN, class T, unsigned Mask = (1 < 2) * 1u << 31, char Letter = 'w'>
__global__ void __launch_bounds__(32) scale(T *out, int n)
{
    SHOW("kernel", BN);
    SHOW("kernel", sizeof(T));
    SHOW("kernel", (T)2.5 * 2);
    SHOW("kernel", Mask + Mask / 2);
    SHOW("kernel", Letter);
    STOP(); // @kernel
    if (BN != 8)
        return;

    Tile<T, BN> tile;
    tile.template load<true, Mode::Fast>(1, 2.0, 'c');
    tile.template store<-3>();
    Tile<const geometry::Box<short, 7> *, 1> special;

    auto lambda = []<int I>(auto) {
        SHOW("lambda", BN + sizeof(T) + I * 100);
        STOP(); // @lambda
    };
    lambda.template operator()<6>(special.spare);

    geometry::Box<T> pair = {{1, 2}};
    geometry::Box<T, BN> row = {{4, 5, 6, 7}};
    geometry::Box<geometry::Params, 3> nested = {};
    geometry::Params size = {n, n + 1};
    audio::Params sound = {5};
    SHOW("types", row.items[BN - 5]);
    SHOW("types", sizeof(geometry::Box<T, BN>));
    SHOW("types", sizeof(geometry::Box< float,4u + 4 >));
    SHOW("types", sizeof(geometry::Box<float, (int)8>));
    SHOW("types", sizeof(geometry::Box<T>));
    SHOW("types", sizeof(::geometry::second_version::Box<geometry::Params, BN / 4 + 1>));
    SHOW("types", ((const geometry::Box<T, 2> *)&row)[1].items[1]);
    SHOW("types", sizeof(geometry::Params) * 10 + sizeof(audio::Params));
    SHOW("types", n < BN && BN > n);
    STOP(); // @types

    auto [width, height] = size;
    auto &[first, second] = pair.items;
    for (T item : pair.items) {
        SHOW("bindings", width * 10 + height);
        SHOW("bindings", first * 10 + second);
        out[0] = item + sound.volume + nested.items[0].width; // @bindings
    }
}

struct Mesh {
    int depth = 3;

    __device__ void visit(int n)
    {
        int total = n * 2;
        auto outer = [this, n, &total, twice = n + n + 1](int i) {
            auto inner = [&] {
                SHOW("nested", n + total * 10 + twice * 100 + i * 1000);
                SHOW("nested", depth + this->depth);
                STOP(); // @nested
            };
            inner();
        };
        outer(4); // @caller
    }

    template <int Step> void refine(int *cells, bool by_pointer);
};

template <class F> __global__ void each(F f)
{
    f(threadIdx.x);
}

template <int Step> void Mesh::refine(int *cells, bool by_pointer)
{
    int base = 40;
    each<<<1, 1>>>([=, *this] __host__ __device__(int i) {
        SHOW("extended", base + depth + Step);
        SHOW("extended", this->depth + (*this).depth);
        cells[i] = base; // @extended
    });

    if (by_pointer) {
        each<<<1, 1>>>([=] __device__(int i) {
            cells[i] = i << depth; // @host this
        });
    }
}

__global__ void objects(int n)
{
    geometry::Sprite().draw();
    Mesh().visit(n);
}

int main(int argc, char **)
{
    int *out;
    cudaMalloc(&out, 64);
    scale<4><<<1, 1>>>((short *)out, 3);
    scale<8><<<1, 1>>>((float *)out, 3);
    objects<<<1, 1>>>(2);

    Mesh mesh;
    mesh.refine<100>(out, argc > 1);
    return cudaDeviceSynchronize();
}
