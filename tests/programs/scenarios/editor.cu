// What an editor must cope with: input, odd bytes, a huge array, hidden names, and a child that outlives its parent.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

struct Base {
    int id;
};

struct Derived : Base {
    int id;
    union {
        float real;
        unsigned bits;
    };
};

__global__ void fill(char *huge, size_t size, float *field)
{
    __shared__ float tile[4][8];
    const char *markup = "<img src=x onerror=alert(1)>";
    int t = threadIdx.x;
    Derived object;
    object.Base::id = 1, object.id = 2, object.real = 1;
    huge[size - 1 - t] = 'A' + t;
    tile[t / 8][t % 8] = t == 9 ? nanf("") : t * 0.5f;  // @tile
    __syncthreads();
    for (int t = 100; t < 101; t++)
        field[threadIdx.x] = t + markup[0] + object.id; // @hidden
    field[t] += tile[0][1];                             // @last
}

int main(int count, char **arguments)
{
    char line[80], folder[4096];
    if (count > 1 && strcmp(arguments[1], "echo") == 0) {
        for (int i = 2; i < count; i++)
            printf("[%s]", arguments[i]);
        for (const char *name : {"ONE", "TWO", "HOME"})
            printf(" %s=%s", name, getenv(name) ? getenv(name) : "unset");
        printf(" in %s read %s", getcwd(folder, sizeof folder), fgets(line, sizeof line, stdin) ? line : "nothing\n");
        fputs("Content-Length: 2\r\n\r\n\xff \xe2\x82", stderr), usleep(20000), fputs("\xac\n", stderr);
        return 3;
    }
    if (count > 1 && fork() == 0)
        return setsid(), printf("child %d of %d\n", getpid(), getppid()), fflush(stdout), pause();
    const size_t size = 1 << 28;
    char *huge;
    float *field;
    cudaMalloc(&huge, size);
    cudaMalloc(&field, 48 * sizeof *field);
    printf("before the kernel\n");
    fill<<<1, 32>>>(huge, size, field);
    return cudaDeviceSynchronize();
}
