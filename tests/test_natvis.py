"""Users describe their own types in Natvis files."""

import shutil

import pytest
from expected import assert_shown, expectations
from support import Session, build, needs_gdb, place, source, warpstep

NAME = "cpp/described.cu"
NATVIS = source("cpp/described.natvis")
TEXT = NATVIS.read_text(encoding="utf-8")
STOP = [f"break {place(NAME, 'examined')}", "run"]
RAW_POINT = "{x = 1.5, y = -2}"


@pytest.fixture(scope="module")
def program():
    return build(NAME)


def line_with(text):
    return TEXT[: TEXT.index(text)].count("\n") + 1


def natvis_file(folder, types):
    path = folder / "types.natvis"
    path.write_text(f"<AutoVisualizer>\n{types}\n</AutoVisualizer>\n")
    return path


def test_in_a_kernel(program):
    assert_shown(program, STOP, expectations(program)[""], options=["--natvis", NATVIS])


@needs_gdb
def test_on_the_host(program):
    assert_shown(program, [f"natvis load {NATVIS}", *STOP, "continue"], expectations(program)[""])


def test_formats_conditions_and_misfits(program):
    session = Session(program, f"{STOP[0]} if grid(1, 2) == 8 && ring[0] == 13", "run", "print liquid", "print/r point",
                      "print misdescribed", options=["--natvis", NATVIS])
    assert session.stops == [(1, 0, 2)]
    assert session.values[:2] == ['"wa\\033ter" flows, 0x10', RAW_POINT]
    assert f"described.natvis:{line_with('{length}')}: There is no member named length" in session.values[2]
    assert session.values[2].endswith("> {size = 5}")


def test_nothing_is_loaded_unasked(program, tmp_path, monkeypatch):
    shutil.copy(program, tmp_path)
    shutil.copy(NATVIS, tmp_path / "program.natvis")
    monkeypatch.chdir(tmp_path)
    session = Session("./program", *STOP, "print point", "natvis load program.natvis", "info natvis", "print point",
                      "natvis unload", "print point")
    assert session.values == [RAW_POINT, expectations(program)[""]["point"], RAW_POINT]
    assert session["info natvis"] == f"{tmp_path}/program.natvis: {TEXT.count('<Type ')} types"


@pytest.mark.parametrize("encoding, declared", [("utf-8-sig", "utf-8"), ("utf-16", "utf-16"), ("l1", "iso-8859-1")])
def test_a_file_as_windows_saves_it(program, tmp_path, encoding, declared):
    path = tmp_path / "my types.natvis"
    path.write_bytes(TEXT.replace("utf-8", declared).replace("\n", "\r\n").encode(encoding))
    assert_shown(program, [f"natvis load {path}", *STOP], expectations(program)[""])


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("{name,sb} is frozen</DisplayString>", "{name,sb} is frozen</Display>", "mismatched tag"),
        ("y &lt; 0", "y < 0", "Write < as &lt;"),
        ("<Direction>Backward", "<Direction>Sideways", "Forward or Backward"),
        ("<Exec>i++</Exec>", "<Exe>i++</Exe>", "<Exe> cannot be in <Loop>"),
        ('<Type Name="Ring">', "<Type>", "needs the attribute Name"),
        ("<Exec>i++</Exec>", "<Loop>" * 100, "nested more than 64 deep"),
        ('encoding="utf-8"?>', 'encoding="utf-8"?><!DOCTYPE a [<!ENTITY b "c">]>', "DOCTYPE is not supported"),
    ],
)
def test_a_malformed_file_gives_its_line_and_harms_nothing(program, tmp_path, old, new, complaint):
    path, broken = tmp_path / "types.natvis", tmp_path / "broken"
    shutil.copy(NATVIS, path)
    broken.write_text(TEXT.replace(old, new), encoding="utf-8")

    session = Session(program, f"natvis load {path}", *STOP, f"shell cp {broken} {path}", "natvis reload",
                      "print point")
    assert session["natvis reload"].startswith(f"{path}:{line_with(old)}: ")
    assert complaint in session["natvis reload"]
    assert session.values == [expectations(program)[""]["point"]]


def test_descriptions_that_never_end(program, tmp_path):
    path = natvis_file(tmp_path, """
        <Type Name="Ring"><Intrinsic Name="f" Expression="f() + f()"/><DisplayString>{f()}</DisplayString></Type>
        <Type Name="Stack"><DisplayString>{*this}{*this}{*this}{*this}</DisplayString></Type>
        <Type Name="Tree"><Expand><ExpandedItem>*this</ExpandedItem><ExpandedItem>*this</ExpandedItem></Expand></Type>
        <Type Name="Sparse"><Expand><CustomListItems><Loop/></CustomListItems></Expand></Type>""")
    session = Session(program, *STOP, "print ring", "print stack", "print tree", "print sparse", "print point",
                      options=["--natvis", path])
    assert "may use itself without end" in session["print ring"]
    assert "..." in session["print stack"]
    assert "without end" in session["print tree"] and "root = 0x" in session["print tree"]
    assert "has not ended" in session["print sparse"]
    assert session.values[-1] == RAW_POINT


def test_a_missing_file_fails_a_batch_run(program):
    result = warpstep("--batch", "--natvis", "absent.natvis", program)
    assert result.returncode == 1
    assert "Cannot read absent.natvis" in result.stderr
