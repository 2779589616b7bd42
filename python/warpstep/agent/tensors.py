"""The functions of src/inject/python/tensors.h and quarantine.h, with which an adapter follows an allocator."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

from warpstep.agent.link import declare

# These are of `enum following`.
QUIETLY = 1
CLOSELY = 2

following = declare("tensors_following", c_int, c_void_p)
margin_for = declare("tensor_margin", c_size_t, c_size_t)
add = declare("tensor_add", c_uint64, c_uint64, c_size_t, c_size_t, c_void_p)
free = declare("tensor_free", None, c_uint64, c_uint64, c_bool)
forget = declare("tensors_forget", None, c_uint64, c_size_t)
give_shape = declare("tensor_shape", None, c_uint64, c_char_p, c_void_p, c_uint32, c_bool)

ticket_to_hold = declare("quarantine_hold", c_uint64, c_uint64, c_size_t)
last_expired_ticket = declare("quarantine_last_expired", c_uint64)
empty_quarantine = declare("quarantine_empty", None)


def name_array(address: int, element_type: str, shape: Sequence[int]) -> None:
    extents = (c_int64 * len(shape))(*shape)
    give_shape(address, element_type.encode(errors="replace"), extents, len(shape), True)
