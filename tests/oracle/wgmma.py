"""Runs forms of wgmma, and records a checksum of each one's results or compares it with the one that a GPU gave.

    python3 tests/oracle/wgmma.py record              on a Hopper GPU: remakes wgmma.json.gz
    warpstep run python3 tests/oracle/wgmma.py check
"""

import gzip
import json
import pathlib
import struct
import sys
import zlib

import driver
from wgmma_forms import POOL_BYTES, all_forms, trials_of

RECORDING = pathlib.Path(__file__).with_name("wgmma.json.gz")
THREADS = 128
ROW = THREADS * 4
A_BYTES = 12 * 1024
HEADER = struct.Struct("<4I2QI12x")  # Where a trial's four pools are, its two descriptors, and whether it accumulates.

# One warpgroup runs the trials in turn. Each fills both matrices, multiplies them, and stores its accumulators.
KERNEL = """.version 8.7
.target sm_90a
.address_size 64
.visible .entry kernel(.param .u64 inputs, .param .u64 results)
{{
.shared .align 1024 .b8 a_tile[{a_bytes}];
.shared .align 1024 .b8 b_tile[{b_bytes}];
.reg .b64 in, out, header, from, wide, a_descriptor, b_descriptor;
.reg .b32 thread, trial, word, at, to, metadata, a<4>, v<4>, d<{accumulators}>;
.reg .pred accumulates, more;
mov.u32 thread, %tid.x; mov.u32 trial, 0;
ld.param.u64 in, [inputs]; mov.b64 header, in;
ld.param.u64 out, [results]; mad.wide.u32 out, thread, 4, out;
next_trial:
{prepare}
ld.global.u32 word, [header+32]; setp.ne.u32 accumulates, word, 0;
fence.proxy.async; bar.sync 0;
wgmma.fence.sync.aligned;
{instruction};
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
{store}
bar.sync 0;
add.u64 header, header, {header_bytes}; add.u64 out, out, {result_bytes};
add.u32 trial, trial, 1; setp.lt.u32 more, trial, {trials}; @more bra next_trial;
ret;
}}
"""

FILL_TILE = """ld.global.u32 word, [header+{pool}]; mad.wide.u32 from, word, 1, in;
mul.lo.u32 at, thread, 16;
fill_{matrix}:
mad.wide.u32 wide, at, 1, from; ld.global.v4.u32 {{v0, v1, v2, v3}}, [wide+{skipped}];
mov.u32 to, {matrix}_tile; add.u32 to, to, at; st.shared.v4.u32 [to], {{v0, v1, v2, v3}};
add.u32 at, at, 2048; setp.lt.u32 more, at, {size}; @more bra fill_{matrix};
mov.u32 to, {matrix}_tile; bfe.u32 to, to, 4, 14;
ld.global.u64 {matrix}_descriptor, [header+{descriptor}]; mad.wide.u32 {matrix}_descriptor, to, 1, {matrix}_descriptor;
"""


def load_registers(pool, names):
    start = f"ld.global.u32 word, [header+{pool}]; mad.lo.u32 word, thread, 4, word; mad.wide.u32 from, word, 1, in;\n"
    return start + "".join(f"ld.global.b32 {name}, [from+{i * ROW % POOL_BYTES}];\n" for i, name in enumerate(names))


def kernel_of(form, trial_count):
    accumulators = [f"d{i}" for i in range(form.accumulators)]
    prepare = [
        FILL_TILE.format(matrix="a", pool=0, descriptor=16, size=A_BYTES, skipped=POOL_BYTES - A_BYTES),
        FILL_TILE.format(matrix="b", pool=4, descriptor=24, size=POOL_BYTES, skipped=0),
        load_registers(0, ["a0", "a1", "a2", "a3"]), load_registers(8, accumulators), load_registers(12, ["metadata"]),
    ]
    return KERNEL.format(
        a_bytes=A_BYTES, b_bytes=POOL_BYTES, accumulators=len(accumulators), prepare="".join(prepare),
        instruction=f"{form.opcode} {{{', '.join(accumulators)}}}, {form.operands}",
        store="\n".join(f"st.global.b32 [out+{i * ROW}], {name};" for i, name in enumerate(accumulators)),
        header_bytes=HEADER.size, result_bytes=len(accumulators) * ROW, trials=trial_count)


def run(form, trials):
    """Gives the accumulators of all the trials."""
    pools = list(dict.fromkeys(pool for trial in trials for pool in trial.pools))
    places = {pool: len(trials) * HEADER.size + i * POOL_BYTES for i, pool in enumerate(pools)}
    headers = [HEADER.pack(*map(places.get, trial.pools), *trial.descriptors, trial.accumulates) for trial in trials]
    results = driver.run(kernel_of(form, len(trials)), THREADS, b"".join(headers + pools),
                         len(trials) * form.accumulators * ROW)
    if results is None:
        sys.exit(f"does not load: {form.name}")
    return results


def main():
    gpu = driver.start()
    checksums = {name: zlib.crc32(run(form, trials_of(form))) for name, form in all_forms().items()}
    if sys.argv[1] == "record":
        RECORDING.write_bytes(gzip.compress(json.dumps({"gpu": gpu, "forms": checksums}, indent=0).encode(), mtime=0))
        return

    recorded = json.loads(gzip.decompress(RECORDING.read_bytes()))["forms"]
    wrong = [name for name in checksums if checksums[name] != recorded[name]]
    print("".join(f"differs: {name}\n" for name in wrong) + f"{len(checksums) - len(wrong)} forms match")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
