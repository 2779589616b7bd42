"""The engine runs the spellings of an instruction that ptxas accepts, and refuses every other by name."""

import pathlib
import re
import subprocess
import sys

import pytest

from oracle.spellings import all_spellings
from support import ROOT, WARPSTEP, Session, build, line, nvcc_version, warpstep

LIST_REFUSALS = pathlib.Path(WARPSTEP).parent.parent / "tools" / "list-refusals"
BLACKWELL = "-O3 -lineinfo -gencode arch=compute_120a,code=compute_120a"
TARGETS = ("sm_100a", "sm_120a")  # Between them, they have all that Hopper has but wgmma.
WIDE = "blackwell/wide_accesses.cu"

needs_blackwell = pytest.mark.skipif(nvcc_version() < (13, 0), reason="this nvcc is too old for Blackwell's forms")

KERNEL = """.version {version}
.target {target}
.address_size 64
.visible .entry kernel() {{
.reg .pred p; .reg .b8 r8; .reg .b16 r16; .reg .b32 r32; .reg .b64 r64, a; .reg .b128 r128;
{body}
ret; }}
"""
FIRST_LINE = KERNEL[:KERNEL.index("{body}")].count("\n") + 1

NOT_MODELLED = [r"s2f6x2", r"^cvt\.rs.*x4", r"^mma\.sp.*kind", r"cp_mask", r"^sust\.p", r"2dms", r"array_size",
                r"^v(add|min|shl|set)\..*\.min ", r"^vadd\.u32.*sat", r"^cvta\.(?!to).*u32", r"im2col::w"]

# ptxas accepts these, but the PTX ISA does not define them.
UNDEFINED = [r"^(addc|subc|madc).*sat", r"^madc\.hi\..16", r"^fma\.r[zmp](?!.*f32).*bf16", r"^(ld|st).*v8\..(8|16)",
             r"^testp\.f\d", r"^vset.*\.lo", r"^mma\.sync.*k16.*tf32", r"popc\.s32\.u4",
             r"^st\.async(?!.*(release|mbarrier))", r"^red\.async(?!.*(release.*add|mbarrier))",
             r"^fence\.(proxy\.(alias|async)|mbarrier_init)\..*sync_restrict", r"^fence.*tensormap.*(shared|global)"]

# These came with PTX 9.1 and 9.2, so an earlier ptxas rejects them.
RECENT = (r"8x4|^add\.sat\.(u32|.16x2)|^cvt.*m\dx2\.bf16x2|^cvt.*bf16x2\.e|^cvt.*e(2m.|3m2)x2\.f16x2|4X.*ue8m0|"
          r"^st\.async.*b128|ignore_oob|^(sub|neg)\..16x2")

# The driver still takes these from PTX that declares an old version.
OLD = r"^mad(\.ftz)?(\.sat)?\.f(32|64) "

# These say who sees an access or where it is cached, which means the same beside any other words.
ADVICE = re.compile(r"\.(weak|volatile|relaxed|acquire|release|mmio|aligned|cta|cluster|gpu|sys|nc|c[agsv]|lu|w[bt]|"
                    r"L[12]::\w+|global|const|local|shared(::\w+)?)(?![\w:])")


def accepted_by_ptxas(spellings, target, path):
    """ptxas names every line that it rejects, and the last one keeps it from going on to compile the rest."""
    version = subprocess.run(["ptxas", "--list-version"], check=True, capture_output=True, text=True).stdout.split()[-1]
    path.write_text(KERNEL.format(version=version, target=target, body="\n".join([*spellings, "add.pred p;"])))
    errors = subprocess.run(["ptxas", f"-arch={target}", path], capture_output=True, text=True).stderr

    rejected = {int(number) - FIRST_LINE for number in re.findall(r"line (\d+); error", errors)}
    assert len(spellings) in rejected, errors[-1000:]
    return {spelling for index, spelling in enumerate(spellings) if index not in rejected}


def refusals(spellings):
    """Gives the engine's message for each spelling that it refuses."""
    if not LIST_REFUSALS.exists():
        pytest.skip("only a build from source has list-refusals")
    ptx = KERNEL.format(version="9.2", target="sm_120a", body="\n".join(spellings))
    listed = subprocess.run([LIST_REFUSALS], input=ptx, check=True, capture_output=True, text=True).stdout
    return {spellings[int(index)]: message for index, message in re.findall(r"^(\d+) (.*)", listed, re.M)}


def essence(spelling):
    return ADVICE.sub("", re.split("[ ;]", spelling)[0])


@needs_blackwell
def test_the_engine_accepts_the_spellings_that_ptxas_does(tmp_path):
    spellings = all_spellings()
    refused = set(refusals(spellings))
    valid = set().union(*(accepted_by_ptxas(spellings, target, tmp_path / "all.ptx") for target in TARGETS))
    assert len(valid) > 5000
    assert valid & refused == set(filter(re.compile("|".join(NOT_MODELLED + UNDEFINED)).search, valid))

    known = set(map(essence, valid))
    invented = [spelling for spelling in spellings if spelling not in refused and essence(spelling) not in known]
    invented = [spelling for spelling in invented if not re.search(OLD, spelling)]
    assert [spelling for spelling in invented if nvcc_version() >= (13, 2) or not re.search(RECENT, spelling)] == []


def test_a_refusal_says_what_is_not_modelled():
    reasons = {
        "add.sat.u64 r64, r64, r64;": "this combination of types and modifiers is not modelled",
        "rem.u8x4 r32, r32, r32;": "the type .u8x4 is not modelled",
        "fence.proxy.fabric;": "the modifier .fabric is not modelled",
        "griddepcontrol.wait 1;": "it has more operands than are modelled",
        "multimem.st.global.u32 [a], r32;": "the virtual GPU has no multicast memory",
    }
    messages = refusals(list(reasons))
    assert {spelling: message.split("cannot run: ")[1] for spelling, message in messages.items()} == reasons


def test_blackwell_arithmetic_equals_that_of_older_instructions():
    result = warpstep("run", sys.executable, ROOT / "tests/oracle/equivalents.py")
    assert re.fullmatch(r"\d{3} forms compared\n", result.stdout), result.stdout + result.stderr


@needs_blackwell
@pytest.mark.parametrize("name", ["narrow_floats", "narrow_products"])
def test_narrow_floats_equal_the_hosts(name):
    result = warpstep("run", build(f"blackwell/{name}.cu", BLACKWELL))
    assert result.stdout == "0 wrong\n", result.stderr


@needs_blackwell
@pytest.mark.parametrize("command", ["run", "check"])
def test_accesses_of_256_bits(command):
    result = warpstep(command, "--threads", 3, build(WIDE, BLACKWELL))
    assert (result.stdout, result.returncode) == ("0 wrong, and 3 2 1\n", 0), result.stderr


@needs_blackwell
@pytest.mark.parametrize("bug, report", [
    ("race", f":{line(WIDE, 'collide')}: error: write of 32 bytes"),
    ("unwritten", "28 bytes into an allocation of 64 bytes, which was never written"),
    ("misaligned", "its address must be a multiple of 32"),
    ("overrun", "32 bytes into, and over the end of, an allocation of 48 bytes"),
])
def test_the_checkers_see_all_256_bits(bug, report):
    result = warpstep("check", build(WIDE, BLACKWELL), bug)
    assert report in result.stdout + result.stderr


@needs_blackwell
def test_a_watchpoint_sees_the_end_of_a_wide_store():
    session = Session(build(WIDE, BLACKWELL), "tbreak copy", "run", "watch -l *(float *)0x20000020003c", "continue",
                      arguments=["none"])
    assert "thread (1,0,0)" in session["continue"]
    assert "New value = 9" in session["continue"]


@needs_blackwell
def test_a_capture_of_a_kernel_whose_grid_counts_clusters(tmp_path):
    program, capture = build("features/block_size.cu", "-g -G -arch=sm_90"), tmp_path / "pairs.capture"
    warpstep("capture", "--kernel", "in_pairs", "-o", capture, program)
    session = Session(capture, "break note_shape", "run", "print gridDim.x")
    assert session.values == ["8"]


def test_a_function_may_name_its_languages():
    script = f"""if True:
        import sys; sys.path.append("{ROOT}/tests/oracle")
        import driver
        driver.start()
        print(driver.run('''.version 9.3 .target sm_90 .address_size 64
            .visible .entry kernel(.param .u64 in, .param .u64 out) .language "cuda c++", 7 .maxntid 1 {{
            .reg .b64 a; ld.param.u64 a, [out]; st.global.u8 [a], 65; ret; }}''', 1, bytes(1), 1))"""
    assert warpstep("run", sys.executable, "-c", script).stdout == "b'A'\n"
