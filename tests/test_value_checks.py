"""The checks of values: those never written, through copies and tensor cores; wgmma's registers; and NaNs."""

import pytest

from support import Session, build, line, place, warpstep
from test_checks import check, summary

CORES, NUMBERS, TENSOR_MEMORY = "checks/tensor_cores.cu", "checks/numbers.cu", "checks/tensor_memory.cu"
HOPPER = "-gencode arch=compute_90a,code=compute_90a"
DEBUG, OPTIMIZED = f"-g -G {HOPPER}", f"-g -O3 -lineinfo {HOPPER}"
TURING = "-O3 -lineinfo -gencode arch=compute_75,code=compute_75"

both_builds = pytest.mark.parametrize("flags", [DEBUG, OPTIMIZED], ids=["debug", "optimized"])


def assert_clean(program, *arguments, options=()):
    report, _ = check(program, *arguments, options=options)
    assert (report["findings"], report["exit_code"]) == ([], 0)


def only_message(program, *arguments, kind, at, options=()):
    report, _ = check(program, *arguments, options=options)
    assert summary(report) == [(kind, at)]
    return report["findings"][0]["message"]


# Where each hole is: row 9, column 11 and depth 13, in matrices whose lines have 16 elements.
HOLE_OF_A = f"{(9 * 16 + 13) * 2} bytes into 2048 bytes"
HOLE_OF_B = f"{(11 * 16 + 13) * 2} bytes into 512 bytes"
HOLE_OF_B_BY_ROWS = f"{(13 * 16 + 11) * 2} bytes into 512 bytes"
HOLE_OF_C = f"{(9 * 16 + 11) * 4} bytes into 4096 bytes"


@both_builds
@pytest.mark.parametrize("kernel, holes", [
    ("with_mma", {"a": HOLE_OF_A, "b": HOLE_OF_B_BY_ROWS}),
    ("with_wmma", {"a": HOLE_OF_A, "b": HOLE_OF_B_BY_ROWS, "c": HOLE_OF_C}),
    ("with_wgmma", {"a": HOLE_OF_A, "b": HOLE_OF_B, "c": HOLE_OF_C}),
    ("with_registers", {"a": HOLE_OF_A, "b": HOLE_OF_B_BY_ROWS}),
    ("with_tensor_maps", {"a": HOLE_OF_A, "b": HOLE_OF_B}),
])
def test_a_hole_spoils_its_own_row_or_column_and_no_other(flags, kernel, holes):
    program = build(CORES, flags)
    for matrix, words in holes.items():
        assert_clean(program, kernel, matrix, "all_but")
        message = only_message(program, kernel, matrix, "one", kind="uninitialized", at=line(CORES, kernel))
        assert words in message and "which was never written" in message


def test_a_fragment_that_is_stored_to_global_memory_counts():
    message = only_message(build(CORES, DEBUG), "with_wmma", "a", "all", kind="uninitialized",
                           at=line(CORES, "with_wmma"))
    assert f"job.a[{9 * 16 + 13}]" in message


@both_builds
def test_accumulators_do_not_count_unless_the_product_adds_to_them(flags):
    assert_clean(build(CORES, flags), "without_adding", "c", "all")


@both_builds
@pytest.mark.parametrize("kernel, words", [
    ("small_copy", HOLE_OF_C),
    ("bulk_copies", HOLE_OF_C),
    ("remote_store", HOLE_OF_C),
    ("reduction", "an atomic operation uses"),
    ("with_integers", "which was never written"),
])
def test_an_unwritten_value_is_followed_and_its_repair_is_clean(flags, kernel, words):
    program = build(CORES, flags)
    assert words in only_message(program, kernel, "bug", kind="uninitialized", at=line(CORES, kernel))
    assert_clean(program, kernel, "repaired")


@pytest.mark.parametrize("hole, mark, words", [
    ("a", "direct", "a[1][70][2]"),
    ("copied_a", "copied", "a[1][70][2]"),
    ("stored_a", "copied", "a[1][70][2]"),
    ("b", "direct", "b[1][5][2]"),
    ("sums", "direct", "lane 70, column 0 of tensor memory"),
])
def test_an_unwritten_value_is_followed_through_tensor_memory(hole, mark, words):
    program = build(TENSOR_MEMORY, "-g -G -gencode arch=compute_100a,code=compute_100a")
    message = only_message(program, hole, kind="uninitialized", at=line(TENSOR_MEMORY, mark))
    assert f"{words}, which was never written" in message
    assert_clean(program, hole, "fixed")


def at(mark):
    return f"at {place(CORES, mark)}"


@both_builds
@pytest.mark.parametrize("mistake, mark, words", [
    ("no_wait", "read_scores",
     f"read of an accumulator races with the wgmma {at('scores')}; no wgmma.wait_group comes between them"),
    ("no_commit", "scale",
     f"{at('totals')}; no wgmma.commit_group comes between it and the wgmma.wait_group {at('second_wait')}"),
    ("short_wait", "read_scores", f"its group is left in flight by the wgmma.wait_group 2 {at('short_wait')}"),
    ("cleared", "clear", f"write to an accumulator races with the wgmma {at('totals')}"),
    ("new_a", "load_a", f"write to a register of the matrix A races with the wgmma {at('totals')}"),
    ("no_first_fence", "scores", "no wgmma.fence comes before the warp's first wgmma"),
    ("no_second_fence", "unfenced", f"{at('scale')}; no wgmma.fence comes between them"),
], ids=lambda value: value.split()[0])
def test_a_register_in_flight_is_a_race_that_says_what_is_missing(flags, mistake, mark, words):
    assert words in only_message(build(CORES, flags), "in_flight", mistake, kind="race", at=line(CORES, mark))


@both_builds
def test_one_product_may_be_used_while_another_is_in_flight(flags):
    assert_clean(build(CORES, flags), "in_flight", "none")


@both_builds
def test_the_next_a_may_be_fetched_before_the_wait(flags):
    assert_clean(build(CORES, flags), "prefetch")


def test_what_is_followed_goes_back_in_time():
    session = Session(build(CORES, DEBUG), f"break {place(CORES, 'with_wgmma')} if @threadIdx(0)", "run",
                      "next", "next", "reverse-continue", "continue", arguments=["with_wgmma", "b", "one"])
    assert HOLE_OF_B in session["continue"]


@both_builds
@pytest.mark.parametrize("kernel, words", [
    ("softmax", "-inf - -inf makes a NaN"),
    ("quotient", "0.1 / 1e-310 makes an infinity"),
    ("narrowing", "converting 70000 makes an infinity in half"),
    ("pair_of_halves", "40000 + 40000 makes an infinity in half"),
    ("brain_float", "-inf * 0 makes a NaN in bfloat16"),
    ("product", "a product of matrices with finite elements makes an infinity in half"),
])
def test_a_nan_or_an_infinity_names_its_operation(flags, kernel, words):
    program = build(NUMBERS, flags)
    assert words in only_message(program, kernel, kind="nan", at=line(NUMBERS, kernel), options=["--nan"])
    assert_clean(program, kernel, "fixed", options=["--nan"])


def test_catch_nan_names_a_call_of_the_math_library():
    session = Session(build(NUMBERS, DEBUG), "catch nan", "run", arguments=["logarithm"])
    assert "logf(-1) makes a NaN" in session["run"] and place(NUMBERS, "logarithm") in session["run"]


@pytest.mark.parametrize("kind", ["misaligned", "out-of-bounds"])
def test_ldmatrix_needs_an_address_from_every_lane_only_on_sm_75(kind):
    program = build(NUMBERS, TURING)
    assert "on sm_75, ldmatrix needs" in only_message(program, kind, kind=kind, at=line(NUMBERS, "spare"))
    assert_clean(program, kind, "fixed")
    assert_clean(build(NUMBERS, OPTIMIZED), kind)

    # Later GPUs run such code too, and it works there.
    assert warpstep("run", program, kind).returncode == 0
