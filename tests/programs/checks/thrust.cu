// Thrust's in-place algorithms are correct. The functor is not, and with an argument nor is the last range.
#include <thrust/device_vector.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

struct Lookup {
    const int *table;
    __device__ int operator()(int i) const { return table[i / 3]; }     // @lookup
};

int main(int count, char **)
{
    thrust::device_vector<int> table(7000, 1);                          // @table
    thrust::device_vector<int> values(21001);
    thrust::counting_iterator<int> first(0);
    thrust::transform(first, first + 21001, values.begin(), Lookup{table.data().get()}); // @transform
    thrust::copy(first, first + 500, values.begin() + 20000);
    thrust::unique(values.begin(), values.end());
    thrust::copy(first, first + 7000 + (count > 1), table.begin());     // @copy
}
