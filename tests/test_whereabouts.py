"""A finding says which GPU, process and node of a graph it comes from, and only where there is a choice."""

import json
import os

import pytest
from gpu_support import on_gpu
from support import Session, build, line, place, warpstep

PROGRAM = "checks/whereabouts.cu"
IN_GRAPH = (f"launched at {place(PROGRAM, 'node')}; node 1 of graph 2, "
            f"in the graph's launch 3 at {place(PROGRAM, 'graph')}")


def check(folder, *arguments, options=(), run=warpstep, **more):
    result = run("check", "--json", folder / "report.json", *options, build(PROGRAM), *arguments, **more)
    return json.loads((folder / "report.json").read_text())["findings"], result


def whereabouts(finding):
    return {key: finding[key] for key in ("gpu", "pid", "rank", "graph")}


def test_one_gpu_in_one_process_is_not_named(tmp_path):
    (finding,), _ = check(tmp_path, "plain")
    assert finding["message"].endswith(f"; launched at {place(PROGRAM, 'plain')}")
    assert set(whereabouts(finding).values()) == {None}


def test_a_fault_is_traced_to_its_process_gpu_and_node(tmp_path):
    options = ["--gpus", "2", "--sarif", tmp_path / "report.sarif"]
    (finding,), result = check(tmp_path, "workers", options=options)
    pid = int(result.stdout)
    expected = {"gpu": 1, "pid": pid, "rank": None, "graph": {"number": 2, "launch": 3, "node": 1}}
    assert whereabouts(finding) == expected
    assert [related["line"] for related in finding["related"] if related["role"] == "graph-launched"] == [
        line(PROGRAM, "graph")]
    assert f"{IN_GRAPH}; on GPU 1, in process {pid} [out-of-bounds]" in result.stderr

    in_sarif, = json.loads((tmp_path / "report.sarif").read_text())["runs"][0]["results"]
    assert in_sarif["properties"] == {**expected, "other_processes": []}
    assert check(tmp_path, "workers", "fixed", options=options)[0] == []


def test_a_rank_is_named(tmp_path):
    (finding,), _ = check(tmp_path, "plain", env={**os.environ, "PMI_RANK": "5"})
    assert finding["rank"] == 5 and finding["message"].endswith(f"; in process {finding['pid']} (rank 5)")


def test_every_rank_with_the_same_fault_is_listed(tmp_path):
    script = f"for rank in 0 1 2; do PMI_RANK=$rank {build(PROGRAM)} plain $(test $rank = 1 && echo fixed); done"
    result = warpstep("check", "--json", "-", "sh", "-c", script)
    finding, = json.loads(result.stdout)["findings"]
    assert [process["rank"] for process in (finding, *finding["other_processes"])] == [0, 2]
    assert result.stderr.endswith(" times, in rank 0, rank 2\n")


def test_failed_calls_and_leaks_name_their_gpu(tmp_path):
    findings, _ = check(tmp_path, "host", options=["--gpus", "2", "--leaks"])
    assert [(finding["kind"], finding["gpu"]) for finding in findings] == [
        ("api-error", 1), ("api-error", 1), ("leak", 1)]


def test_a_stop_says_the_same():
    session = Session(build(PROGRAM), "run", "info cuda kernels", arguments=["workers"], options=["--gpus", "2"])
    assert f"{IN_GRAPH}; on GPU 1, in process " in session["run"]
    assert f"({IN_GRAPH.split('; ')[1]}; on GPU 1, in process " in session["info cuda kernels"]


@pytest.mark.parametrize("run", [warpstep, on_gpu])
@pytest.mark.parametrize("scenario, graph", [("graph", {"number": 2, "launch": 3, "node": 1}),
                                             ("child", {"number": 1, "launch": 1, "node": 2})])
def test_both_devices_count_graphs_launches_and_nodes(tmp_path, run, scenario, graph):
    (finding,), _ = check(tmp_path, scenario, run=run)
    assert finding["graph"] == graph
