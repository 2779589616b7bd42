// Host code worth debugging, around small kernels. Usage: both_sides [threads|crash|pointer|failure|input].
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

struct Node {
    int value;
    Node *next;
};

__device__ int calls[4];
__constant__ float scale = 1.5f;
__managed__ int last;

__host__ __device__ int square(int v)
{
    return v * v;                                   // @both
}

__global__ void link_nodes(Node *nodes, int base)
{
    int t = threadIdx.x;                            // @first
    nodes[t] = {square(t) + base, &nodes[(t + 1) % 4]};  // @link
    calls[t] += scale * 2;
    last = base;
}

static int launch(Node *nodes, int base)
{
    link_nodes<<<dim3(1), dim3(4)>>>(nodes, base);  // @launch
    return cudaDeviceSynchronize() + base;          // @wait
}

int main(int count, char **arguments)
{
    const char *job = count > 1 ? arguments[1] : "";
    std::vector<int> squares;
    int total = 0;
    Node *nodes;
    cudaMalloc(&nodes, 4 * sizeof *nodes);          // @allocate
    for (int i = 1; i <= 3; i++) {
        squares.push_back(square(i));               // @loop
        total += launch(nodes, 10 * i);             // @call
    }
    if (!strcmp(job, "threads"))                    // @done
        std::thread([&] { launch(nodes, 70); }).join();
    if (!strcmp(job, "crash"))
        *(volatile int *)8 = total;                 // @crash
    if (!strcmp(job, "pointer"))
        total += nodes[1].value;                    // @pointer
    if (!strcmp(job, "failure"))
        cudaFree(&total);                           // @failure
    if (!strcmp(job, "input") && scanf("%d", &total) != 1)
        return 1;
    Node copy[4];
    cudaMemcpy(copy, nodes, sizeof copy, cudaMemcpyDeviceToHost);
    printf("total %d, node %d\n", total, copy[2].value);  // @report
}
