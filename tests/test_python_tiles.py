"""Stops in Triton kernels, and compares whole tiles with what PyTorch, or else NumPy, computes."""

import re
from typing import NamedTuple

import numpy
import pytest

from python_support import debug_script, needs, on_both_devices
from support import line, place

pytestmark = needs("triton")

# The virtual GPU can also be an A100, where tl.dot is mma and not wgmma.
on_both_generations = pytest.mark.parametrize(
    "device, options", [("cpu", ("--arch", "sm_80")), ("cpu", ("--arch", "sm_90")), ("gpu", ())],
    ids=["sm_80", "sm_90", "gpu"])


class Stop(NamedTuple):
    mark: str
    condition: str
    tiles: str
    commands: tuple = ()


def compare_tiles(script, stops, folder, tolerance, arguments=(), **settings):
    """Runs a script through these stops to its end. It saves its references in `folder`, and checks its own result."""
    commands = []
    for number, stop in enumerate(stops):
        commands += [f"tbreak {place(script, stop.mark)} if {stop.condition}", "continue" if number else "run"]
        commands += [f"dump npy {folder}/{number}-{name}.npy {name}" for name in stop.tiles.split()]
        commands += stop.commands
    session = debug_script(script, *commands, "continue", arguments=(folder, *arguments), **settings)

    assert set(re.findall(r"^correct (\w+)$", session.text, re.M)) == {"True"}, session.text
    assert "exited normally" in session.text

    for number, stop in enumerate(stops):
        for name in stop.tiles.split():
            dumped = folder / f"{number}-{name}.npy"
            assert dumped.exists(), session.text

            tile, reference = numpy.load(dumped), numpy.load(folder / f"{stop.mark}.npz")[name]
            assert tile.shape == reference.shape, name
            if reference.dtype.kind == "f":
                numpy.testing.assert_allclose(tile, reference, rtol=tolerance, atol=tolerance, err_msg=name)
            else:
                assert tile.tolist() == reference.tolist(), name
    return session


def names_in(listing):
    return set(re.findall(r"^(\w+) = ", listing, re.M))


@on_both_devices
def test_softmax_in_a_later_turn_of_a_pipelined_loop(device, tmp_path):
    stops = [Stop("store", "row == 11", "columns inside values weights shares")]
    compare_tiles("python/tiles_softmax.py", stops, tmp_path, 1e-6, device=device)


@on_both_devices
def test_layer_norm_forward_and_backward(device, tmp_path):
    stops = [Stop("moments", "row == 5 && start == 128", "part sums squares"),
             Stop("normalised", "row == 5 && start == 192", "sums normal result"),
             Stop("gradients", "first == 8", "scale normal along gradient share")]
    compare_tiles("python/tiles_layer_norm.py", stops, tmp_path, 1e-3, device=device)


@on_both_generations
@pytest.mark.parametrize("dtype, tolerance", [("bfloat16", 2 ** -8), ("float16", 2 ** -10)])
def test_autotuned_matmul_before_and_after_a_dot(device, options, dtype, tolerance, tmp_path):
    stops = [Stop("before", "tile == 2 && done == 32", "rows left right total"),
             Stop("after", "tile == 2 && done == 64", "left total"),
             Stop("store", "tile == 2", "total result")]
    compare_tiles("python/tiles_matmul.py", stops, tmp_path, tolerance, [dtype], device=device, options=options)


@on_both_generations
def test_attention_in_the_second_call_of_its_helper(device, options, tmp_path):
    script = "python/tiles_attention.py"
    stops = [Stop("turn", "CAUSAL && start == 64", "queries keys scores top new_top weights mass mixed", ("bt",)),
             Stop("store", "first == 64", "top result")]
    session = compare_tiles(script, stops, tmp_path, 5e-3, device=device, options=options)

    assert re.search(rf"#0 +attend .*:{line(script, 'turn')}\n#1 +attention .*:{line(script, 'diagonal')}\n",
                     session["bt"])


@on_both_devices
def test_each_type_and_each_rearrangement(device, tmp_path):
    stops = [Stop("types", "1", "odd i8 u8 i16 u16 u32 i64 u64 fp8 fp16 bf16 fp64"),
             Stop("shapes", "1", "cube turned peaks records spread odds ordered single framed before",
                  ("print window",))]
    session = compare_tiles("python/tiles_language.py", stops, tmp_path, 1e-15, device=device)

    assert "takes a block pointer apart" in session["print window"]


@on_both_devices
def test_variables_follow_the_flow_of_control(device, tmp_path):
    script = "python/tiles_language.py"
    stops = [Stop("odd", "number == 5", "", ("up", "print steps", "print number")),
             Stop("unrolled", "seed == 3 && power == 2", "chosen", ("print POWERS", "info locals")),
             Stop("again", "seed == 3 && again == 1", "", ("info locals",)),
             Stop("pair", "seed == 3 && pair[0] == 1", "pair[1]"),
             Stop("flow", "seed == 3", "trail chosen", ("info locals",))]
    session = compare_tiles(script, stops, tmp_path, 0, device=device)

    # The helper was called by the loop's test, which has the values that the second turn left.
    assert line(script, "test") in session.lines
    assert session.values == ["2", "5", "3"]

    lasting = {"seed", "number", "steps", "trail", "chosen", "POWERS", "power"}
    assert list(map(names_in, session.each("info locals"))) == [lasting, lasting | {"again"}, lasting]


@on_both_devices
def test_a_specialised_or_clustered_kernel_with_descriptors(device, tmp_path):
    stops = [Stop("dot", "SPECIALISED && done == 64", "left total", ("print lefts.shape[1]",)),
             Stop("dot", "!SPECIALISED && done == 64", "left total")]
    session = compare_tiles("python/tiles_hopper.py", stops, tmp_path, 1e-4, device=device)

    assert session.values == ["96"]


@on_both_devices
def test_gluon_is_refused_by_name_and_still_runs(device):
    script = "python/tiles_gluon.py"
    session = debug_script(script, f"tbreak {place(script, 'store')}", "run", "info locals", "continue", device=device)

    assert "it is written in Gluon" in session["run"]
    assert not names_in(session["info locals"])
    assert "correct True" in session["continue"]
