// kernels.cu's matrix product in OpenCL, beside the same serial loop, for PoCL and Oclgrind. Usage: peers ORDER.
// It prints what kernels.cu does.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *source =
    "kernel void matmul(global float *c, global const float *a, int n) {"
    "    local float a_tile[16][16], b_tile[16][16];"
    "    int x = get_local_id(0), y = get_local_id(1), row = get_global_id(1), column = get_global_id(0);"
    "    float sum = 0;"
    "    for (int base = 0; base < n; base += 16) {"
    "        a_tile[y][x] = a[row * n + base + x];"
    "        b_tile[y][x] = a[(base + y) * n + column];"
    "        barrier(CLK_LOCAL_MEM_FENCE);"
    "        for (int k = 0; k < 16; k++)"
    "            sum += a_tile[y][k] * b_tile[k][x];"
    "        barrier(CLK_LOCAL_MEM_FENCE);"
    "    }"
    "    c[row * n + column] = sum;"
    "}";

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// The second of two runs is timed, since the first compiles.
static double multiply_on_device(float *c, float *a, int n)
{
    size_t bytes = sizeof(float) * n * n;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        exit(1);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "matmul", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, a, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &in);
    clSetKernelArg(kernel, 2, sizeof n, &n);
    double start = 0;
    for (int run = 0; run < 2; run++) {
        start = milliseconds();
        clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){n, n}, (size_t[]){16, 16}, 0, NULL, NULL);
        clFinish(queue);
    }
    double elapsed = milliseconds() - start;
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, c, 0, NULL, NULL);
    return elapsed;
}

int main(int count, char **arguments)
{
    int n = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 512, wrong = 0;
    float *a = calloc(2 * (size_t)n * n, sizeof(float)), *c = a + (size_t)n * n;
    for (int i = 0; i < n * n; i++)
        a[i] = (float)(i % 7);
    double device = multiply_on_device(c, a, n), start = milliseconds();
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * a[k * n + column];
            wrong += c[row * n + column] != sum;
        }
    }
    printf("matmul %.2f %.2f %s\n", device, milliseconds() - start, wrong ? "WRONG" : "ok");
    free(a);
    return wrong != 0;
}
