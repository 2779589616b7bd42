// The kernels that Hopper can run.
#include "cases.cuh"
#include "instructions.cuh"

#include "async_copies.cuh"
#include "block_barriers.cuh"
#include "bulk_copies.cuh"
#include "clusters.cuh"
#include "flags.cuh"
#include "grids.cuh"
#include "mbarriers.cuh"
#include "warp_barriers.cuh"
#include "wgmma.cuh"
