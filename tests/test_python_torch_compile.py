"""The Triton kernels that torch.compile generates, and the user's own within a compiled function."""

import subprocess

import pytest

from gpu_support import IS_REAL
from python_support import PYTHON, debug_script, needs, run_script
from support import ROOT, line, place, source

pytestmark = [needs("torch", "triton"), pytest.mark.skipif(not IS_REAL, reason="it needs a real GPU")]

COMPILED = "python/torch_compiled.py"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    return tmp_path


def kernels_and_choices(cache):
    return {path: path.read_bytes() for path in cache.rglob("*") if path.suffix in (".cubin", ".ptx", ".best_config")}


@pytest.mark.parametrize("options", [(), ("triton.cudagraphs",), ("coordinate_descent_tuning",)])
def test_a_generated_kernel_stops_with_its_tiles(cache, options):
    session = debug_script(COMPILED, "break triton_poi_* if blockIdx.x == 0", "run", "continue", "continue",
                           "next 3", "print xindex[5]", "print in_ptr1[0]", "delete", "continue", device="gpu",
                           arguments=options)

    assert session.values == ["5", "30"], session.text
    assert "correct True" in session.text
    assert not list(cache.rglob("*.best_config"))


def test_a_kernel_that_was_captured_before_its_breakpoint_was_set_stops_with_its_arguments(cache):
    session = debug_script(COMPILED, f"tbreak {place(COMPILED, 'halve')} if x[0] == 30", "run",
                           "tbreak triton_poi_*", "continue", "print in_ptr1[0]", "continue", device="gpu",
                           arguments=["triton.cudagraphs"])

    assert session.values == ["40"], session.text
    assert "correct True" in session.text


def test_a_cache_that_was_filled_without_warpstep_is_used_and_left_as_it_was(cache):
    # A second run still adds a kernel to the cache.
    for _ in range(2):
        subprocess.run([PYTHON, source(COMPILED)], check=True)
    filled = kernels_and_choices(cache)

    session = debug_script(COMPILED, f"tbreak {place(COMPILED, 'halve')}", "run", "print halves[4]",
                           "tbreak triton_poi_fused_add_0", "continue", "print in_ptr1[0]", "continue", device="gpu")

    assert session.lines[0] == line(COMPILED, "halve")
    assert session.values == ["7", "20"], session.text
    assert "correct True" in session.text
    assert kernels_and_choices(cache) == filled


def test_a_training_loop_checks_clean(cache):
    result = run_script("check", ROOT / "bench" / "training.py", device="gpu")

    assert result.returncode == 0 and "loss " in result.stdout, result
    assert not kernels_and_choices(cache)
