// Base classes that are not where their own class would put them, and integers wider than a register.
#include <cstdio>

struct Top { int shared = 1; };
struct Other { int other = 9; };
struct Empty {};

struct Left : virtual Top {
    int own = 2;
    __device__ Left() {}
    __device__ int sum()
    {
        return shared + own; // @member
    }
};

struct Right : virtual Top { int own = 3; __device__ Right() {} };
struct Diamond : Left, Right { int last = 4; __device__ Diamond() {} };
struct Twice : virtual Other, Left { __device__ Twice() {} };
struct Hidden : virtual Empty, virtual Top { __device__ Hidden() {} };

struct Padded { double wide = 1; char narrow = 2; __device__ Padded() {} };
struct Tail : Other, Padded { char in_padding = 3; __device__ Tail() {} };

__global__ void bases(int shift)
{
    Diamond diamond;
    Left alone, *left = &diamond;
    Right *right = &diamond;
    Top *top = &diamond;
    Twice twice, *two = &twice;
    Hidden with_empty, *hidden = &with_empty;
    Tail tail;
    Padded *padded = &tail;
    __int128 negative = -((__int128)5 << shift);
    unsigned __int128 most = ~(unsigned __int128)(shift - 100);
    diamond.shared = 77;
    alone.shared = 5;
    int sum = left->sum() + right->shared + top->shared + two->shared + hidden->shared + padded->narrow; // @all
    printf("%d %d %d\n", sum + alone.shared, (int)(negative >> shift), (int)most);
}

int main()
{
    bases<<<1, 1>>>(100);
    cudaDeviceSynchronize();
}
