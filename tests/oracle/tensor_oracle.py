"""Encodes tensor maps and copies with them, and records the results or compares them with those that a GPU gave.

    python3 tests/oracle/tensor_oracle.py record               on a Hopper GPU: remakes tensor_recording.json
    warpstep run python3 tests/oracle/tensor_oracle.py check
    python3 tests/oracle/tensor_oracle.py dump                 a checksum for each case, to find out which differs
    python3 tests/oracle/tensor_oracle.py fault WORDS          runs one copy that faults, and prints its status

A group of cases is recorded as one checksum.
"""

import contextlib
import ctypes
import functools
import json
import pathlib
import random
import struct
import subprocess
import sys
import zlib

import driver
import tensor_cases as cases
from tensor_cases import SHARED_BYTES

RECORDING = pathlib.Path(__file__).with_name("tensor_recording.json")
MAP_BYTES = 128
THREADS = 256

HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"

# It fills shared memory from `bytes`, has one thread make the copy, and writes shared memory back. The word after that
# tells whether the mbarrier saw all the bytes that it expected.
COPY_KERNEL = HEADER + """
.visible .entry kernel(.param .u64 map_at, .param .u64 bytes_at, .param .align 4 .b8 numbers[40])
{{
.shared .align 1024 .b8 cells[{size}];
.shared .align 8 .b64 barrier;
.reg .b64 map, bytes, at, low, high;
.reg .b32 thread, index, cell, box, expected, tries, c<5>;
.reg .b16 o<3>;
.reg .pred more, done;
ld.param.u64 map, [map_at]; ld.param.u64 bytes, [bytes_at];
ld.param.u32 index, [numbers]; mov.u32 box, cells; add.u32 box, box, index;
ld.param.u32 expected, [numbers+4];
{load_coordinates}
mov.u32 thread, %tid.x; shl.b32 index, thread, 4;
FILL:
cvt.u64.u32 at, index; add.u64 at, at, bytes; mov.u32 cell, cells; add.u32 cell, cell, index;
ld.global.v2.u64 {{low, high}}, [at]; st.shared.v2.u64 [cell], {{low, high}};
add.u32 index, index, {stride}; setp.lt.u32 more, index, {size}; @more bra FILL;

setp.ne.u32 more, thread, 0; @!more mbarrier.init.shared.b64 [barrier], 1;
fence.proxy.async; bar.sync 0; @more bra COPIED;
fence.proxy.tensormap::generic.acquire.sys [map], 128; prefetch.tensormap [map];
mbarrier.arrive.expect_tx.shared.b64 _, [barrier], expected;
{copy};
cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
mov.u32 tries, 0;
WAIT:
mbarrier.test_wait.parity.shared.b64 done, [barrier], 0;
add.u32 tries, tries, 1; setp.lt.and.u32 more, tries, 100000, !done; @more bra WAIT;
selp.u32 tries, 1, 0, done; st.global.u32 [bytes+{size}], tries;

COPIED:
bar.sync 0; shl.b32 index, thread, 4;
DRAIN:
cvt.u64.u32 at, index; add.u64 at, at, bytes; mov.u32 cell, cells; add.u32 cell, cell, index;
ld.shared.v2.u64 {{low, high}}, [cell]; st.global.v2.u64 [at], {{low, high}};
add.u32 index, index, {stride}; setp.lt.u32 more, index, {size}; @more bra DRAIN;
ret;
}}
"""

REPLACE_KERNEL = HEADER + """
.visible .entry kernel(.param .u64 map_at, .param .u64 given)
{{
.reg .b64 map, value64;
.reg .b32 value32;
ld.param.u64 map, [map_at]; ld.param.u64 value64, [given]; cvt.u32.u64 value32, value64;
tensormap.replace.tile.{field}.global.b1024.b{bits} [map], {operands};
fence.proxy.tensormap::generic.release.sys;
ret;
}}
"""

# Zeros, subnormals, ties, infinities and NaNs of the various formats, and small integers.
SPECIAL_WORDS = [0, 1, 3, 0x1000, 0x3000, 0x18001, 0x7FFFFF, 0x800000, 0x3F801000, 0x3F803000, 0x7C00FC00, 0x7E000001,
                 0x7F7FF000, 0x7F800000, 0x7F800001, 0x7F80FF80, 0x7FF00000, 0x80000000, 0x80008000, 0x807FF000,
                 0x80800001, 0xFF800000, 0xFFF00000, 0xFFFFFFFF]


@functools.cache
def data():
    chance = random.Random(4)
    words = [chance.choice([chance.getrandbits(32), chance.choice(SPECIAL_WORDS)]) for _ in range(10007)]
    return struct.pack(f"<{len(words)}I", *words) * 32


@functools.cache
def kernel_of(ptx):
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    driver.call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
    driver.call("cuModuleGetFunction", ctypes.byref(kernel), module, b"kernel")
    return kernel


def launch(ptx, threads, *arguments):
    pointers = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    driver.call("cuLaunchKernel", kernel_of(ptx), 1, 1, 1, threads, 1, 1, 0, None, pointers, None)
    driver.call("cuCtxSynchronize")


@contextlib.contextmanager
def on_device(contents):
    pointer = ctypes.c_uint64()
    driver.call("cuMemAlloc_v2", ctypes.byref(pointer), ctypes.c_size_t(len(contents)))
    driver.call("cuMemcpyHtoD_v2", pointer, contents, ctypes.c_size_t(len(contents)))
    yield pointer
    driver.call("cuMemFree_v2", pointer)


def fetch(pointer, size):
    contents = ctypes.create_string_buffer(size)
    driver.call("cuMemcpyDtoH_v2", contents, pointer, ctypes.c_size_t(size))
    return contents.raw


def encode(tensor, address):
    """Gives the status and the map."""
    def array(kind, values):
        return (kind * 5)(*values)

    result = ctypes.create_string_buffer(MAP_BYTES)
    head = (result, cases.TYPES.index(tensor.type), tensor.rank, ctypes.c_uint64(address),
            array(ctypes.c_uint64, tensor.sizes), array(ctypes.c_uint64, tensor.strides))
    tail = (array(ctypes.c_uint32, tensor.steps), tensor.interleave, tensor.swizzle, tensor.promotion, tensor.fill)

    if tensor.pixels is None:
        return driver.cuda.cuTensorMapEncodeTiled(*head, array(ctypes.c_uint32, tensor.box), *tail), result
    corners = (array(ctypes.c_int, tensor.lower), array(ctypes.c_int, tensor.upper))
    return driver.cuda.cuTensorMapEncodeIm2col(*head, *corners, tensor.box[0], tensor.pixels, *tail), result


def run_encoding(case):
    tensor, address = case
    status, result = encode(tensor, address)
    if status:
        return bytes([status])

    encoded = result.raw
    status = driver.cuda.cuTensorMapReplaceAddress(result, ctypes.c_uint64(address // 2))
    return encoded + bytes([status]) + result.raw


def replace(map_at, field, dimension, value):
    bits = 64 if field in ("global_address", "global_stride") else 32
    is_constant = field in ("elemtype", "interleave_layout", "swizzle_mode", "fill_mode")
    operands = str(value) if is_constant else f"value{bits}"
    if dimension is not None:
        operands = f"{dimension}, {operands}"
    launch(REPLACE_KERNEL.format(field=field, bits=bits, operands=operands), 1, map_at, ctypes.c_uint64(value))


def run_replacement(case):
    full = cases.Map("tf32", (9, 8, 7, 6, 5), (1 << 39, 64, 1 << 37, 80), (8, 2, 3, 4, 5), (2, 3, 4, 5, 6), 1, 2, 3, 1)
    results = b""
    for start in bytes(MAP_BYTES), encode(full, 1 << 40)[1].raw:
        with on_device(start) as map_at:
            replace(map_at, *case)
            results += fetch(map_at, MAP_BYTES)
    return results


def instruction_of(copy):
    def vector(name, values):
        return "{" + ", ".join(f"{name}{i}" for i in range(len(values))) + "}"

    tensor = f"tensor.{len(copy.coordinates)}d"
    box = f"[map, {vector('c', copy.coordinates)}]"
    mode, offsets = (".im2col", ", " + vector("o", copy.offsets)) if copy.offsets else ("", "")
    if copy.action == "prefetch":
        return f"cp.async.bulk.prefetch.{tensor}.L2.global{mode} {box}{offsets}"
    if copy.action == "load":
        space = "cta" if copy.map.rank % 2 else "cluster"
        return (f"cp.async.bulk.{tensor}.shared::{space}.global{mode}.mbarrier::complete_tx::bytes "
                f"[box], {box}, [barrier]{offsets}")

    mode = ".im2col_no_offs" if copy.offsets else ".tile"
    if copy.action == "store":
        return f"cp.async.bulk.{tensor}.global.shared::cta{mode}.bulk_group {box}, [box]"
    return f"cp.reduce.async.bulk.{tensor}.global.shared::cta.{copy.action}{mode}.bulk_group {box}, [box]"


def copy_kernel(copy):
    loads = [f"ld.param.u32 c{i}, [numbers+{8 + 4 * i}];" for i in range(5)]
    loads += [f"ld.param.u16 o{i}, [numbers+{28 + 4 * i}];" for i in range(3)]
    return COPY_KERNEL.format(size=SHARED_BYTES, stride=THREADS * 16, load_coordinates="\n".join(loads),
                              copy=instruction_of(copy))


def numbers_of(copy):
    tensor = copy.map
    for field, dimension, value in copy.replacements:  # These two change how many bytes a load brings.
        if (field, dimension) == ("box_dim", 1):
            tensor = cases.Map(box=(tensor.box[0], value))
        elif (field, dimension) == ("element_stride", 1):
            tensor = cases.Map(steps=(1, value))

    expected = tensor.rows * tensor.row_bytes if copy.action == "load" else 0
    coordinates = (*copy.coordinates, 0, 0, 0, 0)[:5]
    return (ctypes.c_int32 * 10)(copy.shared_offset, expected, *coordinates, *(copy.offsets or ()))


def run_copy(copy):
    """Gives the tensor and shared memory as the copy has left them."""
    size = copy.map.tensor_bytes
    with on_device(data()[:size]) as tensor, on_device(data()[-SHARED_BYTES - 4:]) as shared:
        status, encoded = encode(copy.map, tensor.value)
        if status:
            sys.exit(f"{copy.map} is refused with status {status}")

        with on_device(bytes(copy.map_offset) + encoded.raw) as maps:
            map_at = ctypes.c_uint64(maps.value + copy.map_offset)
            for replacement in copy.replacements:
                replace(map_at, *replacement)
            launch(copy_kernel(copy), THREADS, map_at, shared, numbers_of(copy))
        return fetch(tensor, size) + fetch(shared, SHARED_BYTES + 4)


def all_groups():
    """Gives each group's name, the function that runs one of its cases, and the cases."""
    for name, group in cases.encoding_groups().items():
        yield name, run_encoding, group
    yield "tensormap.replace", run_replacement, cases.replacements()
    for name, group in cases.copy_groups().items():
        yield name, run_copy, group


def checksums():
    return {name: zlib.crc32(b"".join(map(run, group))) for name, run, group in all_groups()}


def record(gpu):
    # A fault spoils its process's context, so each has a process of its own.
    faults = {words: subprocess.Popen([sys.executable, __file__, "fault", words], stderr=subprocess.PIPE, text=True)
              for words in cases.FAULTS}
    statuses = {words: process.communicate()[1].strip() for words, process in faults.items()}
    RECORDING.write_text(json.dumps({"gpu": gpu, "faults": statuses, "checksums": checksums()}, indent=1) + "\n")


def check():
    recorded = json.loads(RECORDING.read_text())["checksums"]
    found = checksums()
    different = [name for name in {**recorded, **found} if recorded.get(name) != found.get(name)]
    for name in different:
        print(f"{name} differs")
    print(f"{len(found) - len(different)} of {len(found)} groups are as on the GPU")


def dump():
    for name, run, group in all_groups():
        for case in group:
            print(f"{name}: {zlib.crc32(run(case)):08x} {case}")


def main(command, words=None):
    gpu = driver.start()
    if command == "record":
        record(gpu)
    elif command == "fault":
        run_copy(cases.FAULTS[words])
    else:
        {"check": check, "dump": dump}[command]()


if __name__ == "__main__":
    main(*sys.argv[1:])
