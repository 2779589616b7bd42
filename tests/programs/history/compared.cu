// Arrays for `compare`, of which some are wrong in ways that their writers explain.
#include <cstdint>
#include <cuda_fp16.h>
#include <vector>

constexpr int N = 64;

// The tests know this too. No two cells have the same value, and no shift or scale turns one row into another.
__host__ __device__ float cell(int i) { return float(i * i % 8191 + 1); }

__global__ void fill(float* out, int count, int bad_lane) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    out[i] = cell(i) + (threadIdx.x % 32 == bad_lane ? 3 : 0);  // @fill
}

__global__ void tiles(float* out) {
  int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float value = cell(row * N + column);
  if (blockIdx.x == 2 && blockIdx.y == 1 && threadIdx.y >= 8)
    value *= 2;
  out[row * N + column] = value;  // @tiles
}

__global__ void spoil_last_row(float* out) {
  out[(N - 1) * N + threadIdx.x] = 0;  // @spoil
}

__global__ void look(const float* right, const float* lanes, const int64_t* big, const __half* halves) {
  __shared__ float staged[4][8];
  staged[threadIdx.x / 8][threadIdx.x % 8] = lanes[threadIdx.x];
  __syncthreads();
  if (staged[0][0] < 0)  // @look
    __trap();
}

template <class T> T* to_device(const T* host, int count) {
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);  // @upload
  return device;
}

int main() {
  static float expected[N][N];
  for (int i = 0; i < N * N; i++)
    expected[i / N][i % N] = cell(i);

  int64_t host_big[3] = {INT64_MAX, INT64_MIN, 7};
  __half host_halves[4] = {0.1f, 0.2f, 0.3f, 100.f};
  float special[4] = {NAN, INFINITY, -INFINITY, 1};
  float4 points[2] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  float* uploaded = to_device(expected[0], N * N);
  int64_t* big = to_device(host_big, 3);
  __half* halves = to_device(host_halves, 4);

  float *right, *lanes, *tail, *tiled, *spoilt;
  for (float** each : {&right, &lanes, &tail, &tiled, &spoilt})
    cudaMalloc(each, sizeof expected);
  fill<<<16, 256>>>(right, N * N, -1);
  fill<<<16, 256>>>(lanes, N * N, 31);
  fill<<<15, 256>>>(tail, N * N, -1);
  tiles<<<dim3(4, 4), dim3(16, 16)>>>(tiled);
  fill<<<16, 256>>>(spoilt, N * N, -1);
  spoil_last_row<<<1, N>>>(spoilt);

  std::vector<float> result(N * N);
  cudaMemcpy(result.data(), tiled, sizeof expected, cudaMemcpyDeviceToHost);  // @download
  result[5] = -1;
  look<<<1, 32>>>(right, lanes, big, halves);
  cudaDeviceSynchronize();
  return special[3] != points[0].x;  // @end
}
