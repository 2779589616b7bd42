"""`why`, which explains a value as a tree. The expected numbers follow from the data in history/why.cu."""

import dataclasses
import functools
import re

import pytest

from gpu_support import GpuSession
from python_support import debug_script, needs
from support import Session, build, line, needs_gdb, place

EARLIER = "history/earlier_launch.cu"
WHY = "history/why.cu"
DEBUG, OPTIMISED = "-g -G -arch=sm_90", "-g -lineinfo -arch=sm_90"
N = 32

both_builds = pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])


@dataclasses.dataclass
class Node:
    number: int
    indent: int
    text: str  # Without its line of source.
    children: list = dataclasses.field(default_factory=list)

    def child(self, start):
        found = [child for child in self.children if child.text.startswith(start)]
        assert len(found) == 1, (start, [child.text for child in self.children])
        return found[0]

    @property
    def heads(self):
        """Each child's name and value."""
        return [re.split(r" \(| at | \[", child.text)[0] for child in self.children]


def tree(reply):
    """The root of what `why` printed."""
    path = []
    for text in reply.splitlines():
        start = re.match(r"#(\d+) +", text)
        if start:
            node = Node(int(start[1]), start.end(), text[start.end():])
            path = [above for above in path if above.indent < node.indent] + [node]
            if len(path) > 1:
                path[-2].children.append(node)
        elif re.match(r" +at ", text):
            path[-1].text += " " + text.strip()
    assert path, reply
    return path[0]


def at(mark):
    return place(WHY, mark)


def a(row, column):
    return 7000 if (row, column) == (9, 21) else 1 + (row * N + column) % 3


def b(row, column):
    return 1 + (row * N + column) % 5


def product(row, column):
    return sum(a(row, k) * b(k, column) for k in range(N))


@functools.cache
def at_end(flags):
    """Stopped in host code, after every launch."""
    values = ["host_c[290]", "results[0]", "results[1]", "results[2]", "state[3]", "particles[5]", "energy[4]",
              "shares[11]", "bad[0]", "bad[1]", "bad[2]", "bad[3]", "bad[4]", "host_a[3]", "a[1] + 2 * b[2]", "argc++"]
    return Session(build(WHY, flags), "set check all off", f"break {at('end')}", "run",
                   *(f"why {value}" for value in values), "print argc", "continue")


@needs_gdb
def test_an_assertion_is_traced_to_the_launch_and_thread_that_spoilt_its_value():
    session = Session(build(EARLIER), "run", "backtrace", "why in[i]", "backtrace", "why #6", "goto node 2",
                      "print step", "print p[i]", "why #5", "goto node 7", "goto present", "print in[i]", "continue")
    root = tree(session["why in[i]"])
    assert root.text.startswith("in[i] = -995 (written as p[17]; 6 turns of this line, in launches 1 to 6)")
    assert root.heads == ["term 4 = -1000", "5 other terms", "p[17] = 0"]
    assert "p[i] += (step == 3 && i == 17) ? -1000 : 1;" in session["why in[i]"]

    culprit = root.child("term 4")
    assert f"at {place(EARLIER, 'relax')}, launch 4 of relax, thread (17,0,0)" in culprit.text
    assert culprit.heads == ["-1000", "step = 3", "i = 17"]
    assert "the side that was chosen" in culprit.child("-1000").text
    assert f"set by a memset) at {place(EARLIER, 'clear')}" in root.child("p[17]").text

    assert session.first("backtrace") == session.last("backtrace")
    assert tree(session["why #6"]).heads == [f"term {turn} = 1" for turn in (1, 2, 3, 5, 6)]
    assert "thread (17,0,0), relax" in session["goto node 2"]
    assert tree(session["why #5"]).heads == ["threadIdx.x = 17"]
    assert "nowhere to go" in session["goto node 7"]
    assert session.values == ["3", "3", "-995"]


@needs_gdb
@both_builds
def test_a_loop_is_folded_to_the_term_that_stands_out(flags):
    root = tree(at_end(flags)["why host_c[290]"])
    assert root.text.startswith(f"host_c[290] = {product(9, 2)} (written as c[290]; copied to the host at")
    assert f"at {at('product')}, launch 1 of multiply, block (0,1,0), thread (2,1,0)" in root.text

    (total,) = root.children
    assert ("32 turns of this line" if flags == DEBUG else "a sum of 32 terms") in total.text
    row, column = total.child(f"term 22 = {7000 * b(21, 2)} (unlike the others)").children
    assert f"= 7000 at {at('stage')}, thread (5,1,0)" in row.text
    assert row.heads == [f"a[{9 * N + 21}] = 7000"] and column.heads == [f"b[{21 * N + 2}] = {b(21, 2)}"]
    assert f"(copied from the host) at {at('upload')}" in row.children[0].text

    others = [a(9, k) * b(k, 2) for k in range(N) if k != 21]
    assert total.child(f"31 other terms (from {min(others)} to {max(others)})")


@needs_gdb
@both_builds
def test_reductions_lead_through_atomics_shared_memory_and_shuffles(flags):
    inputs = [9000 if i == 77 else i % 7 for i in range(256)]
    root = tree(at_end(flags)["why results[0]"])
    assert f"= {sum(inputs)} " in root.text and "4 turns of this line, in 4 blocks" in root.text

    block = root.child(f"term 2 = {sum(inputs[64:128])} (unlike the others)")
    assert "block (1,0,0)" in block.text
    leaf = block.child(f"partial[0] = {sum(inputs[64:128])} (a sum of 64 terms").child("partial[13] = 9000")
    assert f"at {at('leaf')}, thread (13,0,0)" in leaf.text and leaf.heads == ["in[77] = 9000"]

    greatest = at_end(flags)["why results[1]"]
    assert "the greatest of 32 values" in greatest and "the one that was kept" in greatest
    assert "in[77] = 9000" in greatest


@needs_gdb
@both_builds
def test_a_recurrence_over_launches_shows_the_turn_that_jumped(flags):
    root = tree(at_end(flags)["why state[3]"])
    assert "20 turns of this line, in launches 8 to 27" in root.text
    jump = root.child("turn 6 = 4096.96")
    assert f"at {at('decay')}, launch 13 of decay" in jump.text
    assert {"4096", "step = 5", "threadIdx.x = 3"} < set(jump.heads)


@needs_gdb
@both_builds
def test_a_nan_or_an_infinity_is_followed_to_its_first_cause(flags):
    session = at_end(flags)
    root = tree(session["why shares[11]"])
    assert "inf / inf makes a NaN" in root.text
    first = root.child("weights[11] = inf")
    assert f"by overflow) at {at('exp')}, launch 5" in first.text and first.heads == ["scores[11] = 100"]
    assert flags == OPTIMISED or "expf(100) makes an infinity" in first.text

    assert "0 / 0 makes a NaN" in session["why bad[0]"]
    assert "(-1) makes a NaN, as the square root of a negative number" in session["why bad[1]"]
    assert "1 / 0 makes an infinity, as a division by zero" in session["why bad[2]"]


@needs_gdb
@both_builds
def test_the_first_unwritten_input_is_found(flags):
    root = tree(at_end(flags)["why bad[3]"])
    assert "it depends on a value that was never written" in root.text
    assert root.children[-1].text == f"some[20] = 0 (never written since it was allocated) at {at('allocate')}"


@needs_gdb
def test_the_compilers_own_test_of_this_is_no_part_of_a_condition():
    assert tree(at_end(DEBUG)["why bad[4]"]).child("Clip::operator()() = -1").heads == ["-1", "v = 2"]


@needs_gdb
def test_structs_calls_choices_and_expressions():
    session = at_end(DEBUG)
    particle = tree(session["why particles[5]"])
    assert particle.heads == ["particles[5].position = 51.25", "particles[5].speed = 5"]
    moved = particle.children[0].child("p.position")
    assert moved.heads == ["p.position = 50", "push = 5", "dt = 0.25"]
    assert moved.child("push").child("p.speed = 5 (the side that was chosen)")
    assert tree(at_end(OPTIMISED)["why particles[5]"]).heads == particle.heads

    assert tree(session["why energy[4]"]).child(f"square() = 16 at {at('square')}").heads == ["v = 4"]

    total = tree(session["why a[1] + 2 * b[2]"])
    assert total.text == "a[1] + 2 * b[2] = 8" and total.heads == ["a[1] = 2", "b[2] = 3"]
    assert "host code has no history" in session["why host_a[3]"]
    assert "That is an assignment" in session["why argc++"] and session.values == ["1"]
    assert f"{product(9, 2)}\n" in session.text and "exited normally" in session["continue"]


@needs_gdb
def test_a_very_long_chain_of_launches_says_where_it_stopped_and_can_be_taken_up():
    session = Session(build(WHY), "set check all off", f"break {at('end')}", "run", "why results[2]", "why #6",
                      arguments=["21000"])
    root = tree(session["why results[2]"])
    assert f"= {2 * 20999 + 500} " in root.text and "which is as far back as was looked" in root.text
    assert len(session["why results[2]"].splitlines()) < 20

    rest = root.children[-1]
    assert rest.number == 6 and "where the search stopped" in rest.text
    assert tree(session["why #6"]).child("term 8 = 500 (unlike the others)").heads == ["500", "step = 7"]


def test_registers_and_shared_memory_in_a_kernel():
    wrong = ["why", "why/0 sum", "why/x sum", "why #999", "why #a", "why nothing", "why sum = 1", "why rows",
             "why *(float *)8", "goto node", "goto node 0"]
    session = Session(build(WHY), "why sum", "why #1", f"break {at('product')} if @blockIdx(0,1) && @threadIdx(2,1)",
                      "run", "why sum", "why rows[1][5]", "why row", "why/100 #7", "wh sum", *wrong, "print sum",
                      "cuda block 0,0 thread 1,1", "why sum", "cuda block 0,1 thread 2,1", "set var sum = 5",
                      "why #1", "why sum")
    before_run, here, finished, changed = session.each("why sum")
    assert "not being run" in before_run
    assert tree(here).text.startswith(f"sum = {product(9, 2)} (32 turns of this line) at {at('turn')}")
    assert f"at {at('zero')}" in tree(here).child("sum = 0 (at the start)").text
    assert tree(session["why rows[1][5]"]).heads == [f"a[{9 * N + 29}] = {a(9, 29)}"]
    assert tree(session["why row"]).heads == ["blockIdx.y = 1", "8", "y = 1"]
    assert tree(session["why/100 #7"]).heads == ["terms 1 to 16", "terms 17 to 32"]
    assert session["wh sum"] == "type = float"

    advice = ["Say which value", "how many nodes", "how many nodes", "no node 999", "number of a node", "No symbol",
              "an assignment", "Name one element", "cannot be read", "Say which node", "no node 0"]
    for command, words in zip(wrong, advice):
        assert words in session[command]
    assert session.values == [str(product(9, 2))]

    assert tree(finished).text.startswith(f"sum = {product(1, 1)} (32 turns")
    assert all("No value has been explained" in reply for reply in session.each("why #1"))
    assert tree(changed).text == "sum = 5 (written by you, in the debugger)"


def test_on_a_gpu_with_no_timeline_the_earlier_blocks_of_the_launch_are_explained():
    session = GpuSession(build(WHY), f"break {at('product')} if @blockIdx(0,2) && @threadIdx(2,1)", "run",
                         "why c[290]", "print sum", "goto node 3", "print k")
    term = tree(session["why c[290]"]).child(f"sum = {product(9, 2)}").child("term 22")
    assert "its writer is not known" in term.child("rows[1][5] = 7000").child("a[309] = 7000").text
    assert "`set history run on`" in session["why c[290]"]
    assert "block (0,1,0), thread (2,1,0)" in session["goto node 3"] and session.lines[-1] == line(WHY, "turn")
    assert session.values == [str(product(17, 2)), "5"]


@needs("triton", "cupy")
def test_a_triton_tile_has_its_own_names():
    script = "python/tiles_softmax.py"
    session = debug_script(script, f"break {place(script, 'store')}", "run", "why shares[5]", "print weights[5]",
                           "print values[5]", "why shares")
    weight, value = session.values
    root = tree(session["why shares[5]"])
    assert root.child(f"weights[5] = {weight}").child(f"values[5] = {value}").heads == [f"x[5] = {value}"]
    assert "a sum of 512 terms" in root.children[1].text
    assert "Name one element" in session["why shares"]
