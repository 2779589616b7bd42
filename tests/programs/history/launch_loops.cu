// Launches and copies in loops of several shapes. The argument chooses one. Each launch is printed as it is made.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__device__ int table[8];

__global__ void smooth(int *out, int step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] += step; // @smooth
}

template <int N> __global__ void scale(int *out)
{
    out[threadIdx.x] *= N;
}

__global__ void check(const int *in)
{
    assert(in[threadIdx.x] == 0);
}

#define LAUNCH(kernel, grid, stream, ...) (puts("made " #kernel), kernel<<<grid, 32, 0, stream>>>(__VA_ARGS__))

static int *data;
static int host[256];

static void nested(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (int level = 0; level < 3; level++) {
            for (int sweep = 0; sweep < 4; sweep++)
                LAUNCH(smooth, 8 >> level, 0, data, 1); // @sweep
            LAUNCH(scale<1>, 1, 0, data);
        }
        cudaMemcpy(host, data, 64, cudaMemcpyDeviceToHost); // @fetch
    }
    LAUNCH(check, 1, 0, data); // @check
}

// No two rounds are alike.
static void growing()
{
    for (int round = 1; round <= 30; round++) {
        for (int sweep = 0; sweep < round; sweep++)
            LAUNCH(smooth, 1, 0, data, 1);
        LAUNCH(scale<1>, 1, 0, data);
    }
}

// Counting the ones between the zeros of the Thue-Morse sequence gives one in which nothing repeats straight away.
static void patternless()
{
    for (int i = 1, ones = 0; i < 600; i++) {
        if (__builtin_parity(i)) {
            ones++;
            continue;
        }
        if (ones == 0)
            LAUNCH(smooth, 1, 0, data, 1);
        else if (ones == 1)
            LAUNCH(scale<1>, 1, 0, data);
        else
            LAUNCH(scale<2>, 1, 0, data);
        ones = 0;
    }
}

static void graph()
{
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemcpyToSymbol(table, host, sizeof table); // @symbol

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    smooth<<<1, 32, 0, stream>>>(data, 1); // @node
    scale<2><<<1, 32, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    for (int i = 0; i < 5; i++)
        cudaGraphLaunch(executable, stream); // @graph
}

static void three_steps()
{
    for (int step = 1; step <= 3; step++)
        smooth<<<8, 32>>>(data, step); // @steps
    scale<2><<<1, 32>>>(data);
    cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost); // @after_steps
    printf("ended with %d and %d\n", host[5], host[255]);
}

int main(int count, char **arguments)
{
    setbuf(stdout, NULL);
    cudaMalloc(&data, sizeof host);   // @allocate
    cudaMemset(data, 0, sizeof host); // @clear
    if (!strcmp(arguments[1], "nested"))
        nested(atoi(arguments[2]));
    else if (!strcmp(arguments[1], "growing"))
        growing();
    else if (!strcmp(arguments[1], "patternless"))
        patternless();
    else if (!strcmp(arguments[1], "graph"))
        graph();
    else
        three_steps();
    return cudaDeviceSynchronize(); // @end
}
