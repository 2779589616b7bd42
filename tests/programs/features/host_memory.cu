// Memory that the host and a kernel share, kernels that wait for the host, pitched copies, pools and host threads.
#include <cstdio>
#include <thread>
#include <vector>

__global__ void add(int *data, int amount) { data[threadIdx.x] += amount; }

__global__ void answer(volatile int *mailbox)
{
    mailbox[1] = 1;
    __threadfence_system();
    while (mailbox[0] == 0) {
    }
    mailbox[2] = mailbox[0] * 2;
}

static void converse(const char *name, volatile int *mailbox)
{
    mailbox[0] = mailbox[1] = mailbox[2] = 0;
    answer<<<1, 1>>>(mailbox);
    while (mailbox[1] == 0)
        cudaStreamQuery(0);
    printf("%s: %s, ", name, cudaGetErrorName(cudaStreamQuery(0)));
    mailbox[0] = 21;
    cudaDeviceSynchronize();
    printf("%d\n", mailbox[2]);
}

int main()
{
    int *pinned, on_stack[8] = {};
    cudaMallocHost(&pinned, sizeof on_stack);
    converse("pinned", pinned);
    cudaHostRegister(on_stack, sizeof on_stack, cudaHostRegisterMapped);
    converse("registered", on_stack);
    cudaHostUnregister(on_stack);

    char text[3][4][6] = {}, back[2][2][3] = {};
    for (size_t i = 0; i < sizeof text; i++)
        (&text[0][0][0])[i] = char('0' + i);
    cudaPitchedPtr volume;
    cudaMalloc3D(&volume, make_cudaExtent(6, 4, 3));
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = make_cudaPitchedPtr(text, 6, 6, 4), in.dstPtr = volume;
    in.extent = make_cudaExtent(6, 4, 3), in.kind = out.kind = cudaMemcpyDefault;
    out.srcPtr = volume, out.srcPos = make_cudaPos(2, 1, 1), out.dstPtr = make_cudaPitchedPtr(back, 3, 3, 2);
    out.extent = make_cudaExtent(3, 2, 2);
    cudaMemcpy3D(&in);
    cudaMemset2D((char *)volume.ptr + 3, volume.pitch, '.', 1, 12);
    cudaMemcpy3D(&out);
    printf("%.12s\n", &back[0][0][0]);

    std::vector<std::thread> threads;
    int results[8] = {};
    for (int t = 0; t < 8; t++)
        threads.emplace_back([t, &results] {
            int *data;
            cudaMallocAsync(&data, 32 * sizeof *data, cudaStreamPerThread);
            cudaMemsetAsync(data, 0, 32 * sizeof *data, cudaStreamPerThread);
            for (int i = 0; i < 50; i++)
                add<<<1, 32, 0, cudaStreamPerThread>>>(data, t);
            cudaMemcpyAsync(&results[t], data + 31, sizeof *data, cudaMemcpyDeviceToHost, cudaStreamPerThread);
            cudaFreeAsync(data, cudaStreamPerThread);
            cudaStreamSynchronize(cudaStreamPerThread);
        });
    for (int t = 0; t < 8; t++) {
        threads[t].join();
        printf("%d ", results[t]);
    }
    puts(cudaGetErrorName(cudaGetLastError()));
}
