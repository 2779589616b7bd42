"""Fused causal attention. One helper takes the keys before the diagonal, and is called again for those on it."""

import triton
import triton.language as tl

from device_arrays import zeros
from tile_references import exact, expect, random, report, xp


@triton.jit
def attend(state, queries, rows, k, v, begin, end, KEYS: tl.constexpr, HEAD: tl.constexpr, CAUSAL: tl.constexpr):
    mixed, top, mass = state
    for start in range(begin, end, KEYS):
        columns = start + tl.arange(0, KEYS)
        places = columns[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
        keys = tl.trans(tl.load(k + places))
        scores = tl.dot(queries, keys) * 0.125
        if CAUSAL:
            scores = tl.where(rows[:, None] >= columns[None, :], scores, -float("inf"))

        new_top = tl.maximum(top, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_top[:, None]).to(tl.float16)
        fade = tl.exp(top - new_top)
        mass = mass * fade + tl.sum(weights.to(tl.float32), axis=1)
        mixed = tl.dot(weights, tl.load(v + places), mixed * fade[:, None])
        top = new_top  # @turn
    return mixed, top, mass


@triton.jit
def attention(out, q, k, v, QUERIES: tl.constexpr, KEYS: tl.constexpr, HEAD: tl.constexpr):
    first = tl.program_id(0) * QUERIES
    rows = first + tl.arange(0, QUERIES)
    places = rows[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
    queries = tl.load(q + places)

    lowest = tl.full([QUERIES], -float("inf"), tl.float32)
    state = tl.zeros([QUERIES, HEAD], tl.float32), lowest, tl.zeros([QUERIES], tl.float32)
    state = attend(state, queries, rows, k, v, 0, first, KEYS, HEAD, False)  # @earlier
    mixed, top, mass = attend(state, queries, rows, k, v, first, first + QUERIES, KEYS, HEAD, True)  # @diagonal

    result = mixed / mass[:, None]
    tl.store(out + places, result)  # @store


q, k, v = (random((128, 64), "float16") for _ in range(3))
out = zeros((128, 64))

causal = xp.arange(128)[:, None] >= xp.arange(128)[None, :]
scores = xp.where(causal, exact(q) @ exact(k).T / 8, -xp.inf)
result = xp.exp(scores) @ exact(v) / xp.exp(scores).sum(axis=1, keepdims=True)

# The second program instance has seen three groups of keys here, and the third lies on the diagonal.
seen = scores[64:, :96]
top = xp.amax(seen, axis=1)
weights = xp.exp(seen - top[:, None])
expect("turn", queries=exact(q)[64:], keys=exact(k)[64:96].T, scores=seen[:, 64:], new_top=top,
       top=xp.amax(seen[:, :64], axis=1), weights=weights[:, 64:], mass=weights.sum(axis=1),
       mixed=weights @ exact(v)[:96])
expect("store", top=xp.amax(scores[64:], axis=1), result=result[64:])

attention[(2,)](out, q, k, v, QUERIES=64, KEYS=32, HEAD=64)
report(out, result, 2e-3)
