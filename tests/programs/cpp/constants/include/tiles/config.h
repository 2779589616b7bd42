// A header that is found only through -I, and has no code.
#ifndef TILES_CONFIG_H
#define TILES_CONFIG_H

#define WARP_SIZE 32U
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

#if __CUDA_ARCH__ >= 700 && defined(__CUDACC__)
#define MOST_BLOCKS 2
#else
#define MOST_BLOCKS 1
#endif

// The test builds with -DTILE=8 -DUSE_DOUBLE -DUSE_FAST.
#ifndef TILE
#define TILE 16
#endif

#if defined(USE_DOUBLE)
#define REAL double
#else
#define REAL float
#endif

#endif
