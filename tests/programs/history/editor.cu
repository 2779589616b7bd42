// A wrong number whose cause is several launches back, for the tests of editors.
#include <cstdio>

enum { ROWS = 4, COLUMNS = 8, COUNT = ROWS * COLUMNS, STEPS = 6 };

__global__ void relax(int *cells, int step)
{
    int i = threadIdx.x; // @index
    int change = step == 3 && i == 17 ? -1000 : 1; // @change
    cells[i] += change; // @relax
}

__global__ void twice(const int *in, int *out)
{
    int i = threadIdx.x;
    out[i] = 2 * in[i]; // @twice
}

int main()
{
    int *cells, *doubled;
    cudaMalloc(&cells, COUNT * sizeof(int));
    cudaMalloc(&doubled, COUNT * sizeof(int));
    cudaMemset(cells, 0, COUNT * sizeof(int)); // @clear
    for (int step = 0; step < STEPS; step++)
        relax<<<1, COUNT>>>(cells, step); // @launch
    twice<<<1, COUNT>>>(cells, doubled);

    int result[ROWS][COLUMNS], expected[ROWS][COLUMNS];
    cudaMemcpy(result, doubled, sizeof result, cudaMemcpyDeviceToHost); // @copy
    for (int i = 0; i < COUNT; i++)
        expected[i / COLUMNS][i % COLUMNS] = 2 * STEPS;
    printf("%d, not %d\n", result[2][1], expected[2][1]); // @report
    return 0;
}
