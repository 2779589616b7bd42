"""Seeds and runs the fuzz targets. Usage: run.py BUILD RUNS [TARGET...]

With the same RUNS it does the same each time. What the targets learn is kept in BUILD/corpus only if FUZZ_SECONDS is
set, in which case each runs for that long instead.
"""

import concurrent.futures
import gzip
import json
import os
import pathlib
import shutil
import subprocess
import sys

import small_dll

PROGRAMS = pathlib.Path(__file__).resolve().parent.parent / "programs"
BUILD = pathlib.Path(sys.argv[1]).resolve()
TRITON_SAMPLE = PROGRAMS / "python" / "described.ptx"
SECONDS = os.environ.get("FUZZ_SECONDS")
NEED_OTHER_BUILDS = {"cuda_11", "later_calls", "narrow_products"}


def compiled(name, flags):
    output = BUILD / "seeds" / (name.replace("/", "-") + flags.replace(" ", ""))
    if not output.exists():
        output.parent.mkdir(exist_ok=True)
        target = [] if "-arch" in flags else ["-arch=sm_90"]
        subprocess.run(["nvcc", "-w", "-std=c++17", *target, *flags.split(), PROGRAMS / name, "-o", output], check=True)
    return output


def small_programs(*flag_sets):
    return [compiled(f"scenarios/{name}.cu", flags).read_bytes() for name in ("first_stop", "variables")
            for flags in flag_sets]


def ptx_seeds():
    seeds = small_programs("-ptx -G", "-ptx -lineinfo") + [TRITON_SAMPLE.read_bytes()]
    if not SECONDS:
        return seeds

    for folder, architecture in ("checks", "90"), ("features", "90"), ("hopper", "90a"), ("blackwell", "100a"):
        flags = f"-ptx -rdc=true --extended-lambda -arch=sm_{architecture}"
        paths = [path for path in sorted(PROGRAMS.glob(f"{folder}/*.cu")) if path.stem not in NEED_OTHER_BUILDS]
        seeds += [compiled(f"{folder}/{path.name}", flags).read_bytes() for path in paths]
    return seeds


def dap_seeds():
    arguments = {"source": {"path": "file:///c%3A/src/a.cu"}, "uris": True, "windows": True, "data": "w6k="}
    body = json.dumps({"seq": 1, "type": "request", "command": "source", "arguments": arguments})
    return [(f"Content-Length: {len(body)}\r\n\r\n{body}" * 2).encode()]


def project_seeds():
    more = ("<Choose><When Condition=\"!Exists('a%20b') and ($(A) > 1 or HasTrailingSlash('$(B.Trim())'))\">"
            "<ItemGroup><CudaCompile Update='*.cu' AdditionalOptions='%(AdditionalOptions) -G -arch sm_80 $(C)'/>"
            "</ItemGroup></When><Otherwise><Import Project='$(D).props'/></Otherwise></Choose>")
    return [(PROGRAMS / "doctor" / "app.vcxproj").read_text().replace("<!-- more -->", more).encode()]


def natvis_seeds():
    expansions = (
        "<Item Name='a' Condition='phase == Phase::Gas'>position.x,x</Item><ExpandedItem>position</ExpandedItem>",
        "<ArrayItems><Rank>2</Rank><Size>$i + 2</Size><ValuePointer>&amp;position.x</ValuePointer></ArrayItems>",
        "<IndexListItems><Size>3</Size><ValueNode>this[$i]</ValueNode></IndexListItems>",
        "<LinkedListItems><HeadPointer>this</HeadPointer><NextPointer>this + 1</NextPointer><Size>2</Size>"
        "</LinkedListItems>",
        "<CustomListItems><Variable Name='i' InitialValue='0'/><Loop Condition='i != 3'><Item Name='{i}'>i</Item>"
        "<Exec>i += 1</Exec></Loop></CustomListItems>")
    return [("<AutoVisualizer><Type Name='Particle'><Intrinsic Name='f' Expression='2'/><DisplayString>{{{f()} "
             f"{{(char *)this,[3]sb}}</DisplayString><Expand>{expansion}</Expand></Type></AutoVisualizer>").encode()
            for expansion in expansions]


def npy_seeds():
    headers = (b"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n",
               b"{'descr': '>c8', 'fortran_order': True, 'shape': (2L, 1, 4,)}")
    return [b"\x93NUMPY" + bytes([major, 0]) + len(header).to_bytes(2 * major, "little") + header + bytes(64)
            for major, header in enumerate(headers, 1)]


def windows_seeds(signature, *kinds):
    """Without the tools for Windows, there is only the start of a file."""
    seeds = [signature.ljust(512, b"\0")]
    if shutil.which(small_dll.LINKER):
        folder = BUILD / "seeds" / f"windows{kinds[0]}"
        folder.mkdir(parents=True, exist_ok=True)
        dll = small_dll.build(folder)
        seeds += [dll.with_suffix(kind).read_bytes() for kind in kinds]
    return seeds


SEEDS = {
    "fatbin": lambda: small_programs("-fatbin -Xfatbin -compress-all", "-fatbin -G -Xfatbin -compress=false"),
    "cubin": lambda: small_programs("-cubin -G", "-cubin -lineinfo"),
    "ptx": ptx_seeds,
    "expression": lambda: [text.encode() for text in (
        "threadIdx.x == 5 && i > 3 || !@blockIdx(1,0,0)", "(float)tile[1] * 2.5e3f / -i % 3", "particles[0]@2",
        "*(unsigned long long *)&tile << sizeof(Particle)", "particles->phase == Phase::Liquid ? 'a' : 0x7fu", "$1",
        "particles[i].height() + $r1", "static_cast<const int (*)[2]>(0)")],
    "triton": lambda: [text.encode() for text in (
        "not 0 < counts[-1] // 2 <= pair[0] % 3 or NAME is not None", "half[0, tl.program_id(axis=0)] / -float('inf')",
        "~half[1][2] & half.shape[0] << 1 != tl.load(out@entry + 1)", "counts.dtype == tl.int32 and half[0]")],
    "natvis": natvis_seeds,
    "project": project_seeds,
    "source": lambda: [path.read_bytes() for folder in ("scenarios", "cpp/constants")
                       for path in sorted(PROGRAMS.glob(f"{folder}/*.cu"))],
    "messages": lambda: [bytes([kind]) + bytes(255) for kind in range(32)],
    "dap": dap_seeds,
    "capture": lambda: [subprocess.run(["zstd", "-d"], input=(PROGRAMS / "gpu" / "needle.capture").read_bytes()[20:],
                                       check=True, capture_output=True).stdout],
    "dump": lambda: [gzip.decompress(path.read_bytes()) for path in sorted(PROGRAMS.parent.glob("dumps/*.gz"))],
    "npy": npy_seeds,
    "pe": lambda: windows_seeds(b"MZ", ".dll", ".obj"),
    "pdb": lambda: windows_seeds(b"Microsoft C/C++ MSF 7.00\r\n\x1aDS", ".pdb"),
    "gdb": lambda: [rb',reason="signal",frame={addr="0x1",args=[{name="a",value="\"\303\n"}]},stack=[frame={}]'],
}


def fuzz(target):
    corpus = BUILD / "corpus" / target
    if not SECONDS:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    # Reloading goes by the clock, which would make short runs differ.
    effort = [f"-max_total_time={SECONDS}"] if SECONDS else [f"-runs={sys.argv[2]}", "-seed=1", "-reload=0"]
    sample = TRITON_SAMPLE if target == "triton" else SAMPLE
    result = subprocess.run([BUILD / "bin" / "warpstep", corpus, *effort, "-timeout=60", "-len_control=0",
                             "-rss_limit_mb=4096", f"-artifact_prefix={BUILD}/{target}-"],
                            capture_output=True, errors="replace",
                            env={**os.environ, "WARPSTEP_FUZZ": target, "WARPSTEP_FUZZ_PTX": str(sample)})
    rows = [row for row in result.stderr.splitlines() if not row.startswith(("#", "INFO", "\t"))]
    print(f"{target}:", "\n".join(rows[-80:] if result.returncode else rows[-1:]), flush=True)
    return result.returncode


SAMPLE = compiled("scenarios/variables.cu", "-ptx -G")
with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(any(list(pool.map(fuzz, sys.argv[3:] or SEEDS))))
