// Blurs the rows of a picture, brightens it twice and rounds it. The host does the same, to check. It has a bug.
#include <cstdio>

constexpr int HEIGHT = 4, WIDTH = 64, THREADS = 16;

__global__ void blur(float *out, const float *in)
{
    int x = blockIdx.x * THREADS + threadIdx.x, i = blockIdx.y * WIDTH + x;
    float right = threadIdx.x + 1 < blockDim.x ? in[i + 1] : in[i];
    out[i] = (in[i] + right) / 2;
}

__global__ void brighten(float *picture, float gain)
{
    int i = blockIdx.x * WIDTH + threadIdx.x;
    picture[i] *= gain;
}

__global__ void round_off(int *pixels, const float *picture)
{
    int i = blockIdx.x * WIDTH + threadIdx.x;
    pixels[i] = picture[i] + 0.5f;
}

int main()
{
    float photo[HEIGHT][WIDTH];
    int expected[HEIGHT][WIDTH], result[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            photo[y][x] = 2 * x + y;
        for (int x = 0; x < WIDTH; x++)
            expected[y][x] = (photo[y][x] + photo[y][min(x + 1, WIDTH - 1)]) / 2 * 1.5f * 2 + 0.5f;
    }

    float *original, *picture;
    int *pixels;
    cudaMalloc(&original, sizeof photo);
    cudaMalloc(&picture, sizeof photo);
    cudaMalloc(&pixels, sizeof result);
    cudaMemcpy(original, photo, sizeof photo, cudaMemcpyHostToDevice);
    blur<<<dim3(WIDTH / THREADS, HEIGHT), THREADS>>>(picture, original);
    brighten<<<HEIGHT, WIDTH>>>(picture, 1.5f);
    brighten<<<HEIGHT, WIDTH>>>(picture, 2);
    round_off<<<HEIGHT, WIDTH>>>(pixels, picture);
    cudaMemcpy(result, pixels, sizeof result, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            wrong += result[y][x] != expected[y][x];
    printf("%d of %d pixels are wrong\n", wrong, HEIGHT * WIDTH);
}
