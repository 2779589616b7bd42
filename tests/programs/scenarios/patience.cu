// Work that takes many steps, many watchpoints or many threads. Usage: patience [THREADS].
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>
#include <vector>

__global__ void add_up(int *total, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += i & 3;                               // @add
    atomicAdd(total, sum);                          // @store
}

// All the threads are alive at once, and the program then needs a descriptor of its own.
static void launch_from_threads(int *total, int count)
{
    std::atomic<int> launched(0);
    std::atomic<bool> may_end(false);
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++)
        threads.emplace_back([&] {
            add_up<<<1, 1>>>(total, 2);
            launched++;
            while (!may_end)
                usleep(10000);
        });
    while (launched < count)
        usleep(10000);

    int result = 0;
    cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
    printf("%d launches, %s, limit %ld\n", result, fopen("/dev/null", "r") ? "opened" : "not opened", sysconf(_SC_OPEN_MAX));
    may_end = true;
    for (std::thread &thread : threads)
        thread.join();
}

int main(int count, char **arguments)
{
    int a = 0, b = 0, c = 0, d = 0, e = 0, *total;
    cudaMalloc(&total, sizeof *total);
    cudaMemset(total, 0, sizeof *total);
    if (count > 1)
        return launch_from_threads(total, atoi(arguments[1])), 0;

    add_up<<<1, 1>>>(total, 3000000);               // @launch
    for (volatile int lap = 0; lap < 3000000; lap = lap + 1)
        a = 0;                                      // @lap
    a++, b++, c++, d++, e++;                        // @change
    write(STDOUT_FILENO, "ran on\n", 7);            // @write
    return 0;                                       // @return
}
