"""A finding stands for one cause, has the stacks of both sides of a race, and is placed in the user's own code."""

import json
import os
import shutil
import subprocess

import pytest

from support import Session, build, line, place, source, warpstep

CAUSES = "checks/causes.cu"
USER = "checks/uses_tiles.cu"
HEADER = "checks/tiles/tiles.cuh"
BUILDS = {"debug": "-g -G -arch=sm_90", "optimized": "-g -O3 -lineinfo -arch=sm_90"}


def check(program, *arguments, options=(), **variables):
    result = warpstep("check", "--json", "-", *options, program, *arguments, env={**os.environ, **variables})
    return json.loads(result.stdout)["findings"], result.stderr


def related(finding, role):
    return next(place for place in finding["related"] if place["role"] == role)


def stack(place):
    return [frame["line"] for frame in place["frames"]]


def lines(*marks):
    return [line(CAUSES, mark) for mark in marks]


# The stack of each finding that a case must give, and how often its bug happens.
CASES = {
    "two_kernels": [(("put", "past_end"), 1), (("put", "before_start"), 1)],
    "two_calls": [(("put", "first_call"), 1), (("put", "second_call"), 1)],
    "two_launchers": [(("put", "past_end"), 1)] * 2,
    "two_arrays": [(("add",), 1)] * 2,
    "two_variables": [(("shared",), 1)] * 2,
    "two_races": [(("get", "get_low"), 64), (("get", "get_high"), 64)],
    "missing_guard": [(("unguarded",), 2 * 3)],
    "unrolled": [(("put", "unrolled"), 8)],
    "instances": [(("put", "stepped"), 1 + 2 + 3)],
    "recursion": [(("put", "visit", "tree"), 127)],
    "repeated": [(("put", "past_end"), 6)],
    "reallocated": [(("put", "past_end"), 5)],
}


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
@pytest.mark.parametrize("case", CASES)
def test_each_cause_is_one_finding(case, flags):
    program = build(CAUSES, flags)
    findings, _ = check(program, case)
    assert [(stack(found), found["count"]) for found in findings] == [
        (lines(*marks), count) for marks, count in CASES[case]]
    assert check(program, case, "fixed")[0] == []


def test_the_summary_tells_findings_at_one_line_apart():
    _, said = check(build(CAUSES), "two_calls")
    assert said.endswith("".join(f"  out-of-bounds  {place(CAUSES, 'put')} from {place(CAUSES, mark)}, 1 time\n"
                                 for mark in ("first_call", "second_call")))


def test_the_callers_of_a_host_wrapper_tell_its_findings_apart():
    findings, said = check(build(CAUSES), "two_launchers")
    assert [stack(related(found, "launched"))[:2] for found in findings] == [
        lines("fill", "first_fill"), lines("fill", "second_fill")]
    assert f"launched at {place(CAUSES, 'fill')}, from {place(CAUSES, 'second_fill')}, from " in said

    findings, _ = check(build(CAUSES), "two_host_calls")
    assert [stack(found)[:2] for found in findings] == [lines("clear", "first_clear"), lines("clear", "second_clear")]
    assert check(build(CAUSES), "two_host_calls", "fixed")[0] == []


OTHER_STACK = f"""\
      in put, block (0,0,0), thread (1,0,0)
      called from publish at {place(CAUSES, 'publish')}
      called from exchange at {place(CAUSES, 'publish_low')}
"""


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_the_other_access_of_a_race_has_its_stack(flags, tmp_path):
    findings, said = check(build(CAUSES, flags), "two_races", options=["--sarif", tmp_path / "report.sarif"])
    assert [stack(related(found, "other-access")) for found in findings] == [
        lines("put", "publish", "publish_low"), lines("put", "publish", "publish_high")]
    assert OTHER_STACK in said

    result = json.loads((tmp_path / "report.sarif").read_text())["runs"][0]["results"][0]
    stacks = {stack["message"]["text"]: [frame["location"]["physicalLocation"]["region"]["startLine"]
                                         for frame in stack["frames"]] for stack in result["stacks"]}
    assert stacks["finding"] == lines("get", "get_low")
    assert stacks["other-access"] == lines("put", "publish", "publish_low")


def test_the_prompt_shows_the_other_stack():
    assert OTHER_STACK in Session(build(CAUSES), "run", arguments=["two_races"])["run"]


@pytest.mark.parametrize("pattern, left", [("publish", []), (place(CAUSES, "publish_low"), ["get_high"]),
                                           (place(CAUSES, "get_high"), ["get_low"])])
def test_a_suppression_matches_the_callers_of_either_access(pattern, left, tmp_path):
    (tmp_path / "known").write_text(f"race:{pattern}\n")
    findings, _ = check(build(CAUSES), "two_races", options=["--suppressions", tmp_path / "known"])
    assert [stack(found)[-1] for found in findings] == lines(*left)


# A library


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """A folder with the user's project in app/, and beside it the library, which nothing marks as one yet."""
    folder = tmp_path_factory.mktemp("workspace")
    shutil.copytree(source(HEADER).parent, folder / "tiles")
    (folder / "app").mkdir()
    shutil.copy(source(USER), folder / "app")
    for name, flags in BUILDS.items():
        subprocess.run(["nvcc", *flags.split(), "-I../tiles", "uses_tiles.cu", "../tiles/tiles.cpp", "-o", name],
                       cwd=folder / "app", check=True)
    return folder


@pytest.fixture
def licensed(workspace):
    (workspace / "tiles" / "LICENSE").touch()
    yield workspace
    (workspace / "tiles" / "LICENSE").unlink()


def position(place):
    return f"{place['file']}:{place['line']}"


def headlines(workspace, **variables):
    findings, _ = check(workspace / "app" / "debug", "own_kernel", **variables)
    return [position(found) for found in findings]


IN_USERS_CODE = [place(USER, "fill")]
ON_EACH_PATH_OF_LIBRARY = [place(HEADER, "store")] * 3


@pytest.mark.parametrize("kind", BUILDS)
def test_places_are_in_the_users_own_code(licensed, kind):
    (found,), said = check(licensed / "app" / kind, "own_kernel")
    assert (position(found), found["count"]) == (place(USER, "fill"), 16)
    assert position(related(found, "allocated")) == place(USER, "half")
    assert [frame["own"] for frame in found["frames"]] == [False, False, True]
    assert f"inside tiles::store at {place(HEADER, 'store')}\n" in said


@pytest.mark.parametrize("kind", BUILDS)
def test_a_librarys_kernel_is_reported_at_the_users_launch(licensed, kind):
    (found,), said = check(licensed / "app" / kind, "their_kernel")
    assert position(found) == position(related(found, "launched")) == place(USER, "their_launch")
    assert (stack(found)[0], stack(found)[-1]) == (line(HEADER, "store"), line(HEADER, "fill_kernel"))
    assert f"in tiles::store at {place(HEADER, 'store')}, block (0,0,0)" in said

    races, _ = check(licensed / "app" / kind, "their_races")
    assert [position(race) for race in races] == [place(USER, "rotate")] * 2
    assert [stack(related(race, "other-access"))[-1] for race in races] == [
        line(HEADER, "first_round"), line(HEADER, "second_round")]

    for case in ("own_kernel", "their_kernel", "their_races"):
        assert check(licensed / "app" / kind, case, "fixed")[0] == []


def test_a_kernel_of_thrust_is_reported_at_the_users_call():
    name = "checks/thrust.cu"
    (_, found), _ = check(build(name), "overrun")
    assert (position(found), position(related(found, "allocated"))) == (place(name, "copy"), place(name, "table"))
    assert found["frames"] and not any(frame["own"] for frame in found["frames"])


def test_the_prompt_selects_the_users_frame(licensed):
    session = Session(licensed / "app" / "debug", "run", "frame", arguments=["own_kernel"])
    assert "fill_own" in session["frame"] and place(USER, "fill") in session["frame"]


@pytest.mark.parametrize("mark, expected", [("tiles/.git", IN_USERS_CODE), (".git", ON_EACH_PATH_OF_LIBRARY),
                                            ("app/.git", ON_EACH_PATH_OF_LIBRARY)])
def test_a_library_is_a_project_that_does_not_hold_main(workspace, mark, expected):
    (workspace / mark).mkdir()
    found = headlines(workspace)
    (workspace / mark).rmdir()
    assert found == expected


def test_a_library_is_known_by_the_folder_that_it_lies_in(workspace):
    (workspace / "app" / "third_party").mkdir()
    moved = (workspace / "tiles").rename(workspace / "app" / "third_party" / "tiles")
    (workspace / "tiles").symlink_to(moved)
    found = headlines(workspace)
    (workspace / "tiles").unlink()
    moved.rename(workspace / "tiles")
    assert found == IN_USERS_CODE


@pytest.mark.parametrize("patterns, expected", [("other:tiles/", IN_USERS_CODE), ("*.cuh", IN_USERS_CODE),
                                                ("::til:[:/:.", [place(HEADER, "store")])])
def test_the_user_can_name_a_library(workspace, patterns, expected):
    found = headlines(workspace, WARPSTEP_LIBRARY_CODE=patterns)
    assert set(found) == set(expected)


def test_the_user_can_claim_a_library(licensed):
    assert headlines(licensed, WARPSTEP_OWN_CODE=str(licensed / "tiles")) == ON_EACH_PATH_OF_LIBRARY


# Limits


def test_very_many_paths_cost_only_the_middle_of_a_stack(tmp_path):
    """`fan_out` comes to one store in 6 ** 6 ways, which is more than an access record can tell apart."""
    rows = ["__device__ void level0(int *cell) { *cell = 1; }"]
    for level in range(1, 7):
        rows += [f"__device__ void level{level}(int *cell) {{", *[f"level{level - 1}(cell);"] * 6, "}"]
    rows += ["__global__ void fan_out(int *cell) { level6(cell); }",
             "__global__ void miss(int *cell) { level2(cell); }",
             "__global__ void race(int *cells) { level1(cells + threadIdx.x);",
             "    cells[2 + threadIdx.x] = cells[threadIdx.x ^ 1]; }",
             "int main() { int *cells; cudaMalloc(&cells, 16); miss<<<1, 1>>>(cells + 4);",
             "    fan_out<<<1, 1>>>(cells); race<<<1, 2>>>(cells); }"]
    (tmp_path / "paths.cu").write_text("\n".join(rows))
    (*misses, race), _ = check(build(str(tmp_path / "paths.cu")))

    # `miss` has 36 causes, but one line has at most 16 findings.
    assert [found["count"] for found in misses] == [1] * 15 + [21]
    other = related(race, "other-access")
    assert [frame["function"] for frame in other["frames"]] == ["level0", "(more calls)", "race"]
    assert other["line"] == 1
