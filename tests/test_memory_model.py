"""A race inside a kernel is found on the default schedule, and its finding says what would have ordered it."""

import pytest

from support import Session, build, line, place, source
from test_checks import OPTIMIZED, check, summary

PROGRAM = "checks/orders.cu"

# Each kernel's words, and the marks of its finding and of the other access if they do not follow from its name.
RACES = [
    ("vote", "the vote or shuffle at {near} orders no memory", None, None),
    ("two_teams", "there is no __syncthreads or __syncwarp after that write", None, None),
    ("no_acquire", "that write has been released, but this thread does not acquire it", None, None),
    ("lone_arrival", "another lane of its warp signals, with no __syncwarp between that write and", None, None),
    ("early_arrival", "that write comes after the last arrival", None, None),
    ("one_grid_sync", "that write comes after the last arrival", None, None),
    ("own_grid_barrier", "that write comes after the last arrival", None, None),
    ("unawaited_load", "has not waited for the phase of the mbarrier that completes it", None, None),
    ("reused_source", "no cp.async.bulk.wait_group.read has completed it", None, "store"),
    ("unwritten_result", "no cp.async.bulk.wait_group without .read has completed it", None, "store"),
    ("store_at_end", "may still be read when its block has ended", "store", ""),
    ("late_proxy_fence", "no fence.proxy.async between the write and the barrier, and the one at {near}",
     "store", None),
    ("unseen_init", "by a thread that may not see that yet", None, None),
    ("overwritten_barrier", "is overwritten here, and then used", None, None),
    ("renewed_barrier", "the init or inval of an mbarrier", None, None),
    ("early_exit", "when block (0,0,0) may have ended", None, ""),
    ("late_start", "when block (1,0,0) may not have started", None, ""),
]


@pytest.mark.parametrize("flags", ["-g -G -arch=sm_90", OPTIMIZED], ids=["debug", "optimized"])
@pytest.mark.parametrize("name, words, mark, other_mark", RACES, ids=[race[0] for race in RACES])
def test_a_race_says_what_is_missing_until_it_is_fixed(name, words, mark, other_mark, flags):
    program = build(PROGRAM, flags)
    report, _ = check(program, name)
    assert summary(report) == [("race", line(PROGRAM, mark or name))]

    finding = report["findings"][0]
    if "{near}" in words:
        words = words.format(near=place(PROGRAM, f"{name}_near"))
    assert words in finding["message"]

    others = [related["line"] for related in finding["related"] if related["role"] == "other-access"]
    assert others == ([] if other_mark == "" else [line(PROGRAM, other_mark or f"{name}_other")])

    report, _ = check(program, name, "fixed")
    assert (report["findings"], report["exit_code"]) == ([], 0)


@pytest.mark.parametrize("name", [race[0] for race in RACES])
def test_other_schedules_give_the_same_verdict(name):
    for seed in ("1", "2"):
        report, _ = check(build(PROGRAM), name, options=["--seed", seed])
        assert "race" in [kind for kind, _ in summary(report)]

        report, _ = check(build(PROGRAM), name, "fixed", options=["--seed", seed])
        assert report["findings"] == []


def test_the_debugger_stops_before_a_source_is_rewritten_and_goes_back_to_its_store():
    session = Session(build(PROGRAM), "run reused_source", "print tile[1]", f"break {place(PROGRAM, 'store')}",
                      "reverse-continue", "delete", "continue")
    assert "no cp.async.bulk.wait_group.read has completed it" in session["run reused_source"]
    assert session["print tile[1]"].strip().endswith("= 1")
    assert place(PROGRAM, "store") in session["reverse-continue"]


GEMM = "hopper/pipelined_gemm.cu"
WAIT = 'asm volatile("wgmma.wait_group.sync.aligned 0;"'

# An edit of the pipeline, the words of its finding, and the marks of the two accesses.
PIPELINE_BUGS = {
    "skipped_wait": ("wait_for(&s.full[stage],", "if (step != 3) wait_for(&s.full[stage],",
                     "has not waited for the phase of the mbarrier", {"product", "copy"}),
    "early_release": (f"{WAIT} : ALL(total)::\"memory\"); // @wait_product\n            arrive(&s.empty[stage]);",
                      f"arrive(&s.empty[stage]);\n{WAIT} : ALL(total)::\"memory\");",
                      "no wgmma.wait_group has completed it", {"product", "copy"}),
    "no_proxy_fence": ('total[i]; // @store\n        asm volatile("fence.proxy.async;" ::: "memory");', "total[i];\n",
                       "no fence.proxy.async between the write and the barrier", {"store"}),
}


@pytest.mark.parametrize("name", PIPELINE_BUGS)
def test_a_pipeline_with_one_step_out_of_place(name, tmp_path):
    right, wrong, words, marks = PIPELINE_BUGS[name]
    text = source(GEMM).read_text()
    assert right in text
    (tmp_path / "gemm.cu").write_text(text.replace(right, wrong))

    report, _ = check(build(str(tmp_path / "gemm.cu"), "-g -G -gencode arch=compute_90a,code=compute_90a"))
    finding, = report["findings"]
    assert finding["kind"] == "race" and words in finding["message"]
    assert {line(GEMM, mark) for mark in marks} <= {finding["line"], *(to["line"] for to in finding["related"])}
