// Walks one list on the host and then on the device, so that a script can be run in a frame of either.
#include <cstdio>
#include <cstdlib>

struct Point {
    int x;
    float y;
};

struct Node {
    Point point;
    int tags[3];
    Node *next;
};

constexpr int NODES = 4;

__host__ __device__ int walk(Node *first, const char *name)
{
    int squares[16];
    for (int i = 0; i < 16; i++)
        squares[i] = i < 8 ? i * i : 7;

    int total = 0;  // @ready
    for (Node *node = first; node; node = node->next) {
        int x = node->point.x;
        total += x + squares[x];  // @visit
    }
    printf("%s: total %d\n", name, total);  // @report
    return total;                           // @return
}

__global__ void walk_on_device(Node *first, int *result)
{
    *result = walk(first, "list");
}

__global__ void fill(int *cells)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    cells[index] = 3 * index;  // @fill
}

static void link_nodes(Node *nodes, Node *home)
{
    for (int i = 0; i < NODES; i++)
        nodes[i] = {{i + 1, i + 0.5f}, {i, 2 * i, 3 * i}, i + 1 < NODES ? home + i + 1 : nullptr};
}

static void describe_surroundings(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        printf("argument %s\n", arguments[i]);

    char input[32] = "nothing";
    if (count > 1 && fgets(input, sizeof input, stdin))
        printf("input %s", input);
    if (getenv("GREETING"))
        printf("greeting %s\n", getenv("GREETING"));
    fflush(stdout);
    fprintf(stderr, "to standard error\n");
}

int main(int count, char **arguments)
{
    describe_surroundings(count, arguments);

    Node nodes[NODES];
    link_nodes(nodes, nodes);
    walk(nodes, "list");
    fflush(stdout);  // @host_done

    Node *device_nodes;
    int *cells;
    cudaMalloc(&device_nodes, sizeof nodes);
    cudaMalloc(&cells, 64 * 32 * sizeof *cells);
    link_nodes(nodes, device_nodes);
    cudaMemcpy(device_nodes, nodes, sizeof nodes, cudaMemcpyHostToDevice);

    walk_on_device<<<1, 1>>>(device_nodes, cells);  // @launch
    fill<<<64, 32>>>(cells);
    cudaDeviceSynchronize();
    return 3;  // @end
}
