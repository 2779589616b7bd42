"""What the debugger shows of asynchronous pipelines: barriers, operations in flight, tensor maps and deadlocks."""

import re

import pytest

from support import Session, build, needs_gdb, place, source, warpstep

GEMM = "hopper/pipelined_gemm.cu"
BARRIERS = "hopper/barriers.cu"
HOPPER = "-gencode arch=compute_90a,code=compute_90a"
DEBUG = f"-g -G {HOPPER}"
OPTIMISED = f"-O3 -lineinfo {HOPPER}"
TILE_BYTES = 64 * 64 * 2


def rows(table):
    """The cells of each row after the first, by the row's first cell."""
    cells = [re.split(r" {2,}", row.strip()) for row in table.splitlines()[1:]]
    return {row[0]: row[1:] for row in cells}


def operations(listing):
    """The lines of each operation in flight."""
    return [[row.strip() for row in entry.splitlines()] for entry in re.split(r"\n(?! )", listing)]


def in_barriers(kernel, *commands, flags=DEBUG):
    return Session(build(BARRIERS, flags), *commands, arguments=[kernel])


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
def test_the_pipelined_product_gives_what_the_gpu_gave_and_checks_clean(flags):
    expected = source(GEMM).with_suffix(".expected").read_text()
    program = build(GEMM, flags)
    assert warpstep("run", program).stdout == expected
    assert warpstep("run", "--seed", 3, program).stdout == expected

    checked = warpstep("check", program)
    assert (checked.stdout, checked.returncode) == (expected, 0), checked.stderr


def test_the_totals_are_those_that_cuda_gdb_shows():
    session = Session(build(GEMM, DEBUG), f"tbreak {place(GEMM, 'store')} if @blockIdx(0,0) && @threadIdx(0)", "run",
                      "print total[0]@4", "continue")
    assert session.values == ["{-116, 316, 173, -302}"]
    assert "0 wrong" in session["continue"]


def test_a_full_ring_shows_its_barriers_copies_and_products():
    session = Session(build(GEMM, DEBUG), f"tbreak {place(GEMM, 'wait_product')} if step == 0", "run", "info barriers",
                      "info async", "print s.full", "print/x s.full[0]")

    barriers = rows(session["info barriers"])
    assert list(barriers) == ["s.full[0]", "s.full[1]", "s.empty[0]", "s.empty[1]"]
    assert barriers["s.full[0]"][:4] == ["1", "1", "1", "0"]
    assert barriers["s.full[1]"][:4] == ["0", "1", "0", f"{2 * TILE_BYTES} ({2 * TILE_BYTES} in flight)"]
    producer = f"thread 128 at {place(GEMM, 'wait')}, from {place(GEMM, 'wait_empty')}"
    assert barriers["s.empty[0]"] == ["0", "128", "128", "0", producer]

    product, copy_a, copy_b = operations(session["info async"])
    assert re.fullmatch(rf"wgmma.mma_async, 4 times, by threads \d+-\d+ at {place(GEMM, 'product')}", product[0])
    assert product[1].endswith(f"; {TILE_BYTES} bytes at s.b[0]")
    assert product[2:] == ["writes registers", "completes with wgmma.wait_group 0"]
    for copy, tile in (copy_a, "a"), (copy_b, "b"):
        issued_at = f"{place(GEMM, 'copy')}, from {place(GEMM, 'load_' + tile)}"
        assert copy[0] == f"cp.async.bulk.tensor by thread 128 at {issued_at}"
        assert copy[1].endswith(f"allocated at {place(GEMM, 'allocate')}")
        assert copy[2:] == [f"writes {TILE_BYTES} bytes at s.{tile}[1]", "completes with s.full[1]"]

    assert session.values[0] == ("{<mbarrier: parity 1, 1 of 1 arrivals pending, 0 bytes pending>, "
                                 f"<mbarrier: parity 0, 0 of 1 arrivals pending, {2 * TILE_BYTES} bytes pending>}}")
    assert session.values[1].startswith("0x")


def test_the_pipeline_goes_back_in_time():
    looks = "info barriers", "info async"
    session = Session(build(GEMM, DEBUG), f"break {place(GEMM, 'wait_product')} if @threadIdx(0)", "run", "continue",
                      *looks, "continue", *looks, "reverse-continue", *looks)
    for look in looks:
        first, later, again = session.each(look)
        assert first == again != later


def test_a_numbered_barrier_and_a_store_in_flight():
    session = Session(build(GEMM, DEBUG), f"tbreak {place(GEMM, 'gather')}", "run", "freeze others",
                      "next", "info barriers", "thaw", f"tbreak {place(GEMM, 'wait_store')}", "continue", "info async")
    phase, expected, pending, _, waiting = rows(session["info barriers"])["barrier 1"]
    assert (phase, expected, pending) == ("-", "128", "96")
    assert re.fullmatch(rf"threads \d+-\d+ at {place(GEMM, 'gather')}", waiting)

    (store,) = operations(session["info async"])
    assert store[1] == f"reads {2 * TILE_BYTES} bytes at s.c"
    assert store[3] == "completes with cp.async.bulk.wait_group 0"


MAP_OF_A = r"<tensor map: f16 at 0x\w+, sizes \{512, 128\}, byte strides \{1024\}, box \{64, 64\}, 128-byte swizzle>"


def test_a_tensor_map_is_decoded():
    session = Session(build(GEMM, DEBUG), f"tbreak {place(GEMM, 'load_a')}", "run", "print a", "print c",
                      "print a.opaque[1] != 0")
    assert re.fullmatch(MAP_OF_A, session.values[0])
    assert re.fullmatch(r"<tensor map: f32 at \w+, sizes \{192, 128\}, byte strides \{768\}, box \{64, 64\}>",
                        session.values[1])
    assert session.values[2] == "true"


@needs_gdb
def test_a_tensor_map_is_decoded_on_the_host():
    session = Session(build(GEMM, DEBUG), f"tbreak {place(GEMM, 'encoded')} if rows == 128 && columns == 512", "run",
                      "print map")
    assert re.fullmatch(MAP_OF_A, session.values[0])


@pytest.mark.parametrize("flags, name", [(DEBUG, r"s\.full\[0\]"), (OPTIMISED, r"bytes\+\d+")])
def test_a_deadlock_names_the_barrier_and_the_missing_bytes(flags, name):
    result = warpstep("check", build(GEMM, flags + " -DEXPECTS_TOO_MUCH"))
    waiting = f"threads 0-127 at {place(GEMM, 'wait')}, from {place(GEMM, 'wait_full')}"
    assert re.search(rf"; {name} still expects 128 bytes that no copy will bring \(phase 0, awaited by {waiting}\)",
                     result.stderr), result.stderr


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
def test_a_deadlock_gives_the_phases_that_have_parted(flags):
    session = in_barriers("relay_stuck", "run", "info barriers", flags=flags)
    consumer = f"threads 32-63 at {place(BARRIERS, 'wait_full')}"
    producer = f"threads 0-31 at {place(BARRIERS, 'wait_drained')}"
    assert f"full still expects 32 of its 32 arrivals (phase 2, awaited by {consumer})" in session["run"]
    assert rows(session["info barriers"]) == {"full": ["2", "32", "32", "0", consumer],
                                              "drained": ["3", "32", "32", "0", producer]}


def test_a_deadlock_tells_of_bytes_that_were_not_expected():
    said = in_barriers("surplus_stuck", "run")["run"]
    assert "ready[1] has received 64 bytes more than it was told to expect" in said


def test_the_librarys_barrier_and_copy_are_shown_at_the_users_lines():
    session = in_barriers("with_library_barrier", f"tbreak {place(BARRIERS, 'library_wait')}", "run", "print loaded",
                          "info async", f"tbreak {place(BARRIERS, 'library_use')}", "continue", "info barriers",
                          "info async")
    assert session.values == ["<mbarrier: parity 0, 64 of 64 arrivals pending, 256 bytes pending>"]
    (copy,) = operations(session.first("info async"))
    assert copy[0] == f"cp.async.bulk by thread 0 at {place(BARRIERS, 'library_copy')}"
    assert copy[2:] == ["writes 256 bytes at tile", "completes with loaded"]
    assert rows(session["info barriers"]) == {"loaded": ["1", "64", "64", "0"]}
    assert session.last("info async") == "This block has nothing in flight."


def test_small_copies_are_listed_by_group():
    session = in_barriers("in_groups", f"tbreak {place(BARRIERS, 'wait_first')}", "run", "info async")
    older, newer = operations(session["info async"])
    assert older[0] == newer[0] == f"cp.async by threads 0-63 at {place(BARRIERS, 'small')}"
    assert older[2:] == ["writes 256 bytes at stages[0]", "completes with cp.async.wait_group 1 or less"]
    assert newer[2:] == ["writes 256 bytes at stages[1]", "completes with cp.async.wait_group 0"]


def test_a_multicast_is_shown_in_both_blocks():
    session = in_barriers("to_both", f"tbreak {place(BARRIERS, 'wait_both')}", "run", "cuda block 1", "info async",
                          "cuda block 0", "info async")
    (received,) = operations(session.first("info async"))
    assert received[0] == f"cp.async.bulk by thread 0 of block (0,0,0) at {place(BARRIERS, 'multicast')}"
    assert received[2:] == ["writes 256 bytes at tile", "completes with arrived"]
    (sent,) = operations(session.last("info async"))
    assert sent[2:] == ["writes 256 bytes at tile, in each of 2 blocks", "completes with arrived"]


def test_the_new_words_leave_the_old_abbreviations_alone():
    session = in_barriers("in_groups", "tbreak in_groups", "run", "info b", "info a", "info ba", "info as")
    assert session["info b"] == "No breakpoints."
    assert session["info a"].startswith("data = ")
    assert session["info ba"] == "This block has no mbarrier, and none of its threads is at a barrier."
    assert session["info as"] == "This block has nothing in flight."


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
def test_a_matrix_instruction_waits_for_a_lane_that_polls(flags):
    assert warpstep("run", build(BARRIERS, flags), "one_lane_waits").stdout == "lane 5 has 37\ncudaSuccess\n"


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
def test_a_kernel_with_a_very_long_name_is_found_and_shown(flags):
    session = in_barriers("with_long_name", "break with_long_name", "run", flags=flags)
    assert "thread (0,0,0), with_long_name<...> (" in session["run"]


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
@pytest.mark.parametrize("kernel", ["renewed_at_once", "never_waits"])
def test_a_kernel_that_gets_on_is_not_taken_for_a_deadlock(kernel, flags):
    assert warpstep("run", build(BARRIERS, flags), kernel).stdout == "cudaSuccess\n"
