// Runs whose past is hard to keep. The argument chooses one, and each ends by launching `last`.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

const int COUNT = 16384;

__global__ void mix(unsigned *data, unsigned round)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = data[i] * 3 + i + round; // @mix
}

__global__ void await_flag(volatile int *flag, unsigned *data)
{
    data[0] = 5; // @before_wait
    while (!*flag) {
    }
    data[1] = 6;
}

__global__ void raise_flag(volatile int *flag)
{
    *flag = 1;
}

__global__ void touch(unsigned *data, size_t index)
{
    data[index] += 1;
    printf("touched %u\n", data[index]);
}

__global__ void last(unsigned *data)
{
    printf("ends with %u %u\n", data[0], data[COUNT - 1]); // @last
}

// Each round's input may come from the host, which running a launch again cannot remake.
static void run_rounds(unsigned *data, unsigned rounds, bool copies_in)
{
    std::vector<unsigned> input(COUNT);
    for (unsigned round = 1; round <= rounds; round++) {
        for (int i = 0; i < COUNT; i++)
            input[i] = round * i;
        if (copies_in)
            cudaMemcpy(data, input.data(), COUNT * sizeof *data, cudaMemcpyHostToDevice);
        mix<<<COUNT / 256, 256>>>(data, round); // @launch_mix
    }
}

static void touch_each(unsigned *data)
{
    for (size_t index = 1; index <= 60; index++)
        touch<<<1, 1>>>(data, index);
}

static void run_waiting_launch(unsigned *data)
{
    int *flag;
    cudaMalloc(&flag, sizeof *flag);
    cudaMemset(flag, 0, sizeof *flag);

    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    await_flag<<<1, 1, 0, first>>>(flag, data);
    raise_flag<<<1, 1, 0, second>>>(flag);
    cudaDeviceSynchronize();
    mix<<<COUNT / 256, 256>>>(data, 0);
}

// It is too large to be looked at whole for each launch.
static void run_on_large_managed_memory()
{
    size_t count = size_t(1) << 28;
    unsigned *managed;
    cudaMallocManaged(&managed, count * sizeof *managed);
    for (unsigned round = 1; round <= 3; round++) {
        managed[7] = 10 * round;
        managed[count - 1] = round;
        touch<<<1, 1>>>(managed, 7);
        cudaDeviceSynchronize();
    }
    cudaFree(managed);
}

int main(int argc, char **argv)
{
    unsigned *data;
    cudaMalloc(&data, COUNT * sizeof *data);
    cudaMemset(data, 0, COUNT * sizeof *data);

    const char *kind = argc > 1 ? argv[1] : "";
    if (!strcmp(kind, "wait"))
        run_waiting_launch(data);
    else if (!strcmp(kind, "managed"))
        run_on_large_managed_memory();
    else if (!strcmp(kind, "scatter"))
        touch_each(data);
    else
        run_rounds(data, strcmp(kind, "long") ? 60 : 600, !strcmp(kind, "copies"));

    // What came before must outlast its memory and its code.
    if (!strcmp(kind, "reset")) {
        cudaDeviceReset();
        cudaMalloc(&data, COUNT * sizeof *data);
        cudaMemset(data, 0, COUNT * sizeof *data);
    }
    last<<<1, 1>>>(data);
    cudaDeviceSynchronize();
    return 0; // @end
}
