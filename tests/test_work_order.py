"""`warpstep check` finds the races between pieces of work, and says what would have ordered them."""

import json

import pytest

from support import build, line, nvcc_version, warpstep

PROGRAM = "checks/work_order.cu"
pytestmark = pytest.mark.skipif(nvcc_version() < (12, 4), reason="it needs conditional nodes and the data of edges")

WAIT = "no cudaGridDependencySynchronize (griddepcontrol.wait) comes before this access"
BRANCHES = "in another branch of the graph; no path of dependencies orders the two nodes"

# Each case has the mark of its finding's line, and words from its message.
RACES = [
    ("pageable_copy", "pageable_copy", "a copy from pageable memory returns before it has ended"),
    ("device_copy", "device_copy", "a copy within device memory returns before it has ended"),
    ("driver_copy", "driver_copy", "call cudaStreamSynchronize(0) after it"),
    ("symbol_copy", "symbol_copy", "races with a read by the kernel consume"),
    ("plain_memset", "plain_memset", "a memset of device memory returns before it has ended"),
    ("earlier_kernel", "consume", "the default stream does not take turns with a non-blocking one"),
    ("registered_copy", "produce", "races with a read by a copy"),
    ("early_use", "early_use", "may come before the allocation"),
    ("early_free", "early_free", "so wait for an event recorded after it"),
    ("plain_free", "plain_free", "cudaFree does not wait for work if the memory came from a pool"),
    ("captured_branches", "consume", BRANCHES),
    ("child_graph", "child_graph", BRANCHES),
    ("allocation_node", "allocation_node", "no path of dependencies leads from the allocation's node"),
    ("early_condition", "early_condition", "a read by a conditional node"),
    ("graph_and_stream", "consume", "in another stream"),
    ("async_peer_copy", "async_peer_copy", "in a stream of GPU 1; no event or synchronisation orders the two GPUs"),
    ("early_read", "early_read", WAIT),
    ("unfenced_write", "early_read", WAIT),
    ("early_fence", "early_read", WAIT),
    ("early_write", "early_write", "races with a read by the kernel late_reader"),
    ("chain", "early_read", WAIT),
    ("programmatic_event", "early_read", WAIT),
    ("launch_event", "early_read", "in another stream"),
    ("programmatic_edge", "early_read", WAIT),
    ("long_ago", "consume", "races with a write by the kernel produce"),
    ("unread_flag", "consume", "races with a write by the kernel publish"),
]


def findings(*arguments):
    result = warpstep("check", "--gpus", 2, "--json", "-", build(PROGRAM), *arguments)
    report = json.loads(result.stdout)
    assert result.returncode == (1 if report["findings"] else 0), result.stderr
    return report["findings"]


@pytest.mark.parametrize("case, mark, words", RACES, ids=[race[0] for race in RACES])
def test_a_race_is_found_until_it_is_repaired(case, mark, words):
    found = findings(case)
    assert [(finding["kind"], finding["line"]) for finding in found] == [("race", line(PROGRAM, mark))]
    assert words in found[0]["message"]
    assert findings(case, "fixed") == []


@pytest.mark.parametrize("case", ["transfers", "graphs", "peer_copies", "volatile_reads", "flag_from_host"])
def test_work_that_is_ordered_gives_no_finding(case):
    assert findings(f"sound_{case}") == []


def test_a_captured_node_is_placed_where_it_was_captured():
    related = findings("captured_branches")[0]["related"]
    assert [place["line"] for place in related if place["role"] == "other-access"] == [line(PROGRAM, "captured_memset")]


def test_cubs_chain_of_dependent_launches_gives_no_finding():
    result = warpstep("check", build("checks/merge_sort.cu", "-O2 -gencode arch=compute_90,code=compute_90"))
    assert result.returncode == 0, result.stderr
