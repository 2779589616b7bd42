"""A CuPy kernel compiled with -G, between two PyTorch matrix products."""

import cupy
import torch

SOURCE = r"""
#line 8 "with_cupy.py"
extern "C" __global__ void scale(const float *values, float *scaled, float factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = i < n ? values[i] : 0;
    if (i < n)
        scaled[i] = value * factor; // @scale
}
"""

matrix = torch.full((512, 512), 0.5, device="cuda")
product = matrix @ matrix
values = cupy.from_dlpack(product).ravel() + cupy.arange(512 * 512, dtype=cupy.float32)
scaled = cupy.empty_like(values)
kernel = cupy.RawKernel(SOURCE, "scale", options=("-G",))
kernel((1024,), (256,), (values, scaled, cupy.float32(2), cupy.int32(values.size)))
print("scaled", int(scaled[200000]), int(scaled.sum(dtype=cupy.float64)), "product", int((product @ matrix)[0, 0]))
