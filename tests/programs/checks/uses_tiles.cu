// Misuses a library. The first argument chooses how, and a second one repairs it.
#include <cstring>

#include "tiles.cuh"

__global__ void fill_own(int *tile)
{
    tiles::fill(tile, 7);                                               // @fill
}

int main(int count, char **arguments)
{
    bool fixed = count > 2;
    int *whole = tiles::allocate(tiles::SIZE);
    int *half = tiles::allocate(fixed ? tiles::SIZE : tiles::SIZE / 2); // @half

    if (strcmp(arguments[1], "own_kernel") == 0)
        fill_own<<<1, tiles::SIZE>>>(half);                             // @own_launch
    if (strcmp(arguments[1], "their_kernel") == 0)
        tiles::fill_on_device(half);                                    // @their_launch
    if (strcmp(arguments[1], "their_races") == 0)
        tiles::rotate_on_device(whole, fixed);                          // @rotate
    return cudaDeviceSynchronize();
}
