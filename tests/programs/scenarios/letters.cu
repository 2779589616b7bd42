// Variables with the names of commands, each of which is out of scope somewhere.
#include <cstdio>
#include <vector>

#define TILE 4

struct Box {
    int x;
};

__global__ void letters(int *out)
{
    int i = threadIdx.x, step = 2;
    out[i] = i * step;                          // @outside
    for (int k = 0; k < TILE; k++) {
        int r = 1, c = 2, n = 3, q = 4, u = 5, p = 6, x = 7, rc = 8, d[2] = {9, 10}, s[2] = {11, 12};
        Box box = {13}, *b = &box;
        out[i] += k * r + c + n + q + u + p + x + rc + d[1] + s[0] + b->x;
    }
}

int main()
{
    std::vector<int> many(1500, 7);
    int *out;
    cudaMalloc(&out, 64 * sizeof *out);
    letters<<<1, 64>>>(out);                    // @launch
    for (int start = 0; start < 1; start++)
        printf("%d\n", many[start]);
    return cudaDeviceSynchronize();
}
