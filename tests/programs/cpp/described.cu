// Types that described.natvis describes, in the same function on both sides.
#include "expected.h"

namespace geometry
{

struct Point {
    float x, y;
};

struct NamedPoint : Point {
    int id;
};

template <class T, int Rank> struct Grid {
    void *cells;
    int sizes[Rank];

    // The first index is the fastest.
    __host__ __device__ T &at(int i, int j) const
    {
        return static_cast<T *>(cells)[i + sizes[0] * j];
    }
};

} // namespace geometry

enum class Phase { Solid, Liquid };

struct Sample {
    Phase phase;
    unsigned flags;
    char name[8];
};

struct Ring {
    static constexpr int capacity = 4;

    int slots[4];
    int head, count;

    __host__ __device__ int at(int i) const
    {
        return slots[(head + i) % capacity];
    }
};

// Its own subscript runs backwards, unlike that of its description.
struct Stack {
    int items[3];

    __host__ __device__ int operator[](int depth) const
    {
        return items[2 - depth];
    }
};

struct Node {
    int key;
    Node *left, *right;
};

struct Chain {
    Node *first;
};

struct Tree {
    Node *root;
};

struct Sparse {
    enum { LENGTH = 5 };

    int values[LENGTH];
};

struct Misdescribed {
    int size;
};

template <bool prints> __host__ __device__ void examine(int lane)
{
    geometry::Point point{1.5f, -2};
    geometry::NamedPoint named{{3, 4}, 9};
    short cells[6] = {1, 2, 3, 4, 5, short(6 + lane)};
    geometry::Grid<short, 2> grid{cells, {2, 3}};
    Sample solid{Phase::Solid, 255, "ice"}, liquid{Phase::Liquid, 16, "wa\033ter"};
    Ring ring{{10, 11, 12, 13}, 3, 3};
    Stack stack{{1, 2, 3}};
    Node low{1, nullptr, nullptr}, high{3, nullptr, nullptr}, middle{2, &low, &high};
    Chain chain{&middle};
    Tree tree{&middle};
    Sparse sparse{{0, 7, 0, 0, 8}};
    Misdescribed misdescribed{5};

    cells[0] = short(stack[2]); // @examined

#ifndef __CUDA_ARCH__
    if constexpr (prints) {
        auto pair_of = [](const geometry::Point &p) { return "{x=" + text_of(p.x) + " y=" + text_of(p.y) + "}"; };
        EXPECT_AS(point, pair_of(point));
        EXPECT_AS(named, pair_of(named));
        EXPECT_AS(grid, matrix_of("Grid", 2, 3, [&](int i, int j) { return grid.at(i, j); }));
        EXPECT_AS(grid(1, 2), grid.at(1, 2));
        EXPECT_AS(solid, std::string(solid.name) + " is frozen");
        EXPECT_AS(ring, list_of(ring.count, [&](int i) { return ring.at(i); }));
        EXPECT_AS(ring[1], ring.at(1));
        EXPECT(stack[0]);
        EXPECT_AS(chain, "{" + text_of(chain.first->key) + ", " + text_of(chain.first->right->key) + "}");
        EXPECT_AS(tree, "{" + text_of(low.key) + ", " + text_of(middle.key) + ", " + text_of(high.key) + "}");
        EXPECT_AS(sparse, "{[1] = " + text_of(sparse.values[1]) + ", [4] = " + text_of(sparse.values[4]) + "}");
    }
#endif
}

__global__ void show()
{
    examine<false>(threadIdx.x);
}

int main()
{
    show<<<1, 4>>>();
    cudaDeviceSynchronize();
    examine<true>(0);
}
