// Device printf, the device heap, recursion, a jump table and launches from the device.
// nvcc: -rdc=true
#include <cstdio>

__global__ void formats()
{
    int count = printf("%d %5u %-4x| %#o %c %s %.3s %lld %lu %%\n", -5, 7u, 255, 8, 'q', "text", "truncated",
                       -(1ll << 40), size_t(9));
    printf("%f %8.2e %g %+.1f %08.3f, %d arguments\n", 1.5f, 12345.678, 1e-5, 2.25, -3.14159, count);
}

struct Link {
    int value;
    Link *next;
};

__device__ int total(const Link *link) { return link ? link->value + total(link->next) : 0; }

__global__ void lists(int *sums)
{
    Link *head = nullptr;
    for (int i = 0; i <= threadIdx.x % 7; i++)
        head = new Link{i * int(blockIdx.x + 1), head};
    int sum = total(head);
    switch (threadIdx.x % 9) {
    case 0: sum += 3; break;
    case 1: sum *= 5; break;
    case 2: sum ^= 9; break;
    case 3: sum -= 11; break;
    case 4: sum <<= 2; break;
    case 5: sum = -sum; break;
    case 6: sum /= 2; break;
    case 7: sum %= 3; break;
    }
    atomicAdd(sums, sum);
    for (Link *next; head; head = next) {
        next = head->next;
        delete head;
    }
}

__global__ void leaf(int *sums, int amount) { atomicAdd(sums + 1, amount + threadIdx.x); }
__global__ void last(int *sums) { sums[2] = sums[1] * 2; }

__global__ void branch(int *sums, int depth)
{
    leaf<<<2, 8>>>(sums, depth);
    if (depth < 3)
        branch<<<1, 2>>>(sums, depth + 1);
    if (depth == 0)
        last<<<1, 1, 0, cudaStreamTailLaunch>>>(sums);
}

int main()
{
    int *sums;
    cudaMallocManaged(&sums, 3 * sizeof *sums);
    cudaMemset(sums, 0, 3 * sizeof *sums);
    formats<<<1, 1>>>();
    lists<<<6, 70>>>(sums);
    branch<<<1, 1>>>(sums, 0);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    printf("%d %d %d\n", sums[0], sums[1], sums[2]);
}
