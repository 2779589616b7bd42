// A program with a great deal of PTX, of which little runs before the first stop.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

__global__ void first(int *data)
{
    data[threadIdx.x] = 1000 - threadIdx.x;
}

template <class Key> int digest(const thrust::device_vector<int> &data)
{
    thrust::device_vector<Key> keys(data), values(data);
    thrust::sort_by_key(keys.begin(), keys.end(), values.begin());
    thrust::inclusive_scan(keys.begin(), keys.end(), keys.begin());
    return thrust::reduce(keys.begin(), thrust::unique(keys.begin(), keys.end()));
}

int main()
{
    thrust::device_vector<int> data(64);
    first<<<1, 64>>>(data.data().get());
    return digest<int>(data) != digest<float>(data) || digest<int>(data) != digest<double>(data);
}
