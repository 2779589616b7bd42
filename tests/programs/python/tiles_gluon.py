"""A kernel in Gluon, which warpstep does not mark."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from device_arrays import zeros
from tile_references import report, xp


@gluon.jit
def count(out):
    numbers = gl.arange(0, 128, layout=gl.BlockedLayout([1], [32], [4], [0]))
    gl.store(out + numbers, numbers)  # @store


out = zeros(128, "int32")
count[(1,)](out)
report(out, xp.arange(128))
