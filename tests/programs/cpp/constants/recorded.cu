// Constants that the source cannot give, but that the host's compiler records. Nothing here differs between the sides.
#include "show.h"

#ifndef TILE
#define TILE 16
#endif

constexpr int kFromFlag = TILE + 1;

constexpr float halved(float value, int times)
{
    for (int i = 0; i < times; i++)
        value /= 2;
    return value;
}

namespace scales
{
constexpr float kLooped = halved(-3, 4);
} // namespace scales

__global__ void use_constants()
{
    constexpr int twice = 2 * kFromFlag;
    SHOW(twice);
    SHOW(scales::kLooped); // @shown
}

int main()
{
    use_constants<<<1, 1>>>();
    cudaDeviceSynchronize();
}
