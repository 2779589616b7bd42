"""`why` follows a value along each way that it can travel inside a block."""

import re

import pytest

from support import Session, build, needs_gdb, place

pytestmark = needs_gdb

FLOWS = "history/flows.cu"
HOPPER = "-gencode arch=compute_90a,code=compute_90a"
BUILDS = {"debug": f"-g -G {HOPPER}", "optimised": f"-g -lineinfo {HOPPER}"}
BAD = 37

# Each result is a NaN, and this is the index of the input that it came from.
SOURCES = {
    "recursion[5]": 100 + 5,
    "divergence[11]": 9,
    "divergence[0]": 200,
    "selection[5]": 5,
    "selection[6]": 64 + 6,
    "predication[5]": 128 + 5,
    "predication[6]": 6,
    "vectors[5]": 4 * 11 + 2,
    "structs[7]": 5 * 7 + 3,
    "structs[4]": 5 * 4,
    "overlap[4]": 4,
    "overlap[5]": 150 + 2,
    "barriers[30]": (30 + 3 * 13) % 64,
    "distributed[5]": 32 + 31 - 5,
    "overwritten[1]": 90 + 1,
    "shuffles[1]": 32 + (3 ^ 17),
    "shuffles[20]": 22 ^ 17,
    "atomics[6]": BAD,
    "asynchronous[5]": 4 * 30 + 1,
    "bulk[5]": 40 + 8 + 5,
    "tensor[13]": (3 + 1) * 16 + 4 + 5,
    "tiles[5]": 4 * 6 + 1,
    "product[5]": BAD,
    "product[17]": BAD,
    "warpgroup[2]": BAD,
    "marathon[5]": 70 + 5,
}
OTHERS = ["atomics[5]", "product[3]", "warpgroup[1]", "collectives[0]", "collectives[1]", "collectives[2]",
          "untraceable[5]"]
WIDE = "((unsigned long long *)out->overlap)[2]"


@pytest.fixture(scope="module")
def sessions():
    commands = [f"why out->{result}" for result in [*SOURCES, *OTHERS]] + [f"why {WIDE}", "continue"]
    return {name: Session(build(FLOWS, flags), f"break {place(FLOWS, 'end')}", "run", *commands)
            for name, flags in BUILDS.items()}


def makers(tree):
    """The threads of the first launch that a tree reaches."""
    return {int(thread) for thread in re.findall(r"launch 1 of make.*thread \((\d+),0,0\)", tree)}


def test_each_nan_is_followed_to_the_thread_that_made_it(sessions):
    for name, session in sessions.items():
        reached = {result: makers(session[f"why out->{result}"]) for result in SOURCES}
        assert reached == {result: {source} for result, source in SOURCES.items()}, name
        assert "this line makes a NaN" not in session.text, name
        assert "exited normally" in session["continue"], name


def test_a_load_is_made_of_the_stores_that_overlap_it(sessions):
    for name, session in sessions.items():
        assert makers(session[f"why {WIDE}"]) == {4, 150 + 2}, name


def test_a_sum_has_only_its_own_terms(sessions):
    for name, session in sessions.items():
        for result, terms in [("atomics[5]", BAD), ("product[3]", 16), ("warpgroup[1]", 16)]:
            tree = session[f"why out->{result}"]
            assert re.search(rf" {terms - 1} other \w+ \(each 1\)", tree) and "= nan" not in tree, (name, tree)


def test_a_collective_has_each_lane_for_an_input(sessions):
    assert re.search(r"weight = 5000 [^#]*thread \(21,0,0\)", sessions["debug"]["why out->collectives[0]"])
    for vote in ["collectives[1]", "collectives[2]"]:
        assert "thread (9,0,0)" in sessions["debug"][f"why out->{vote}"]


def test_what_cannot_be_followed_is_named(sessions):
    for name, session in sessions.items():
        assert "it comes from a call of malloc" in session["why out->untraceable[5]"], name


def test_explaining_in_the_middle_of_a_launch_changes_nothing():
    """The launch has used the device heap, whose events have to be undone and done again."""
    looks = ["print out[5]", "print heap_address", "info threads"]
    session = Session(build(FLOWS, BUILDS["debug"]), f"break {place(FLOWS, 'allocated')} if @blockIdx(1)", "run",
                      *looks, "why heap_address", *looks, "delete", "continue")

    assert "it comes from a call of malloc" in session["why"]
    assert session.values[:2] == session.values[2:4]
    assert session.first("info threads") == session.last("info threads")
    assert "exited normally" in session["continue"]
