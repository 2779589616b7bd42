// One overrun, in the places that a report must tell apart: a GPU, a process and a node of a graph. The first argument
// chooses the scenario, and a second, "fixed", repairs it.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int COUNT = 32;

static int excess = 1;

__global__ void bump(int *values, int count)
{
    if (threadIdx.x < count)
        values[threadIdx.x] += 1;  // @bump
}

static int *allocate()
{
    int *values;
    cudaMalloc(&values, COUNT * sizeof(int));
    cudaMemset(values, 0, COUNT * sizeof(int));
    return values;
}

static int launch_plainly()
{
    int *values = allocate();
    bump<<<1, 2 * COUNT>>>(values, COUNT + excess);  // @plain
    return cudaFree(values);
}

// The second of its three nodes overruns by this much.
static cudaGraph_t capture(cudaStream_t stream, int *values, int overrun)
{
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    bump<<<1, 2 * COUNT, 0, stream>>>(values, COUNT);
    bump<<<1, 2 * COUNT, 0, stream>>>(values, COUNT + overrun);  // @node
    bump<<<1, 2 * COUNT, 0, stream>>>(values, COUNT);
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

// Only the third launch of the second graph goes wrong, after an update.
static int launch_graphs(int overrun)
{
    int *values = allocate();
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    cudaGraphExec_t first, second;
    cudaGraphInstantiate(&first, capture(stream, values, 0));
    cudaGraphInstantiate(&second, capture(stream, values, 0));
    cudaGraphLaunch(first, stream);
    cudaGraphLaunch(second, stream);
    cudaGraphLaunch(second, stream);

    cudaGraphExecUpdateResultInfo outcome;
    cudaGraphExecUpdate(second, capture(stream, values, overrun), &outcome);
    cudaGraphLaunch(second, stream);  // @graph
    return cudaStreamSynchronize(stream);
}

static int launch_child_graph()
{
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    cudaGraph_t outer;
    cudaGraphNode_t nodes[3];
    cudaGraphCreate(&outer, 0);
    cudaGraphAddEmptyNode(&nodes[0], outer, nullptr, 0);
    cudaGraphAddEmptyNode(&nodes[1], outer, &nodes[0], 1);
    cudaGraphAddChildGraphNode(&nodes[2], outer, &nodes[1], 1, capture(stream, allocate(), excess));

    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, outer);
    cudaGraphLaunch(executable, stream);
    return cudaStreamSynchronize(stream);
}

// Each of two processes has a GPU of its own, and only the second goes wrong. It prints its id.
static int launch_in_workers()
{
    for (int gpu = 0; gpu < 2; gpu++) {
        if (fork() != 0)
            continue;
        cudaSetDevice(gpu);
        if (gpu == 1)
            printf("%d\n", getpid());
        exit(launch_graphs(gpu * excess));
    }

    int failures = 0;
    for (int status; wait(&status) > 0;)
        failures += status != 0;
    return failures;
}

// Turning peer access on twice fails too, but does no harm.
static int misuse_second_gpu()
{
    cudaSetDevice(1);
    cudaDeviceEnablePeerAccess(0, 0);
    cudaDeviceEnablePeerAccess(0, 0);

    int *never_freed = allocate();
    bump<<<1, 0>>>(never_freed, COUNT);
    return cudaStreamDestroy(nullptr);
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[1];
    if (count > 2)
        excess = 0;

    if (strcmp(scenario, "graph") == 0)
        return launch_graphs(excess);
    if (strcmp(scenario, "child") == 0)
        return launch_child_graph();
    if (strcmp(scenario, "workers") == 0)
        return launch_in_workers();
    if (strcmp(scenario, "host") == 0)
        return misuse_second_gpu();
    return launch_plainly();
}
