"""Kokkos's Views and PyTorch's accessors, from Debian's packages."""

import pytest
from expected import assert_shown, expectations
from support import ROOT, build, needs_gdb, place

PACKAGES = ROOT / "build/packages/usr"
LIBRARIES = PACKAGES / "lib/x86_64-linux-gnu"
FLAGS = {
    "cpp/kokkos_views.cu": f"-I{PACKAGES}/include/trilinos -L{LIBRARIES} -ltrilinos_kokkoscore "
                           f"-Xlinker -rpath={LIBRARIES}",
    "cpp/torch_accessors.cu": f"-I{PACKAGES}/include",
}


@pytest.mark.parametrize("name", FLAGS)
@pytest.mark.parametrize("mark", ["kernel", pytest.param("launch", marks=needs_gdb)])
def test_shown_as_the_program_prints_them(name, mark):
    program = build(name, f"-g -G -arch=sm_90 {FLAGS[name]}")
    assert_shown(program, [f"break {place(name, mark)}", "run"], expectations(program)[""])
