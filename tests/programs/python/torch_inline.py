"""Builds an extension with no flags, and calls it through ctypes, so that none of PyTorch's headers is compiled."""
import ctypes

import torch
from torch.utils.cpp_extension import load_inline

KERNEL = r'''
__global__ void ramp(float *out, float step) {
    float height = step * threadIdx.x;
    out[threadIdx.x] = height + 1;  // @ramp
}
extern "C" void run(float *out) { ramp<<<1, 4>>>(out, 0.5f); }
'''

path = load_inline("ramping", "", KERNEL, no_implicit_headers=True, is_python_module=False)
out = torch.zeros(4).cuda()
ctypes.CDLL(path).run(ctypes.c_void_p(out.data_ptr()))
print(out.cpu().tolist())
