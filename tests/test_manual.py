"""What the manual says is so, and what is installed works away from the checkout."""

import os
import pathlib
import re
import subprocess
import sys

import pytest

from python_support import PYTHON, has_library
from support import ROOT, WARPSTEP, Session, build, needs_gdb, warpstep

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()


def assert_transcript_is_true(example, text, *more_commands):
    """Each row that the text shows after a command must be in its reply. A row of three dots leaves some out."""
    exchanges = re.findall(r"^\(warpstep[^)]*\) (.*)\n((?:(?!\(warpstep|```).*\n)*)", text, re.M)
    commands = [command for command, _ in exchanges]
    session = Session(build(str(ROOT / "examples" / example)), *commands, *more_commands)
    assert commands and session.status == 0

    for (_, shown), reply in zip(exchanges, session.replies):
        pieces = [piece for row in shown.splitlines() if row != "..." for piece in row.split("(...)")]
        assert not [piece for piece in pieces if piece not in reply], reply


@needs_gdb
def test_the_tutorial_goes_from_a_wrong_output_to_its_cause():
    part = TUTORIAL.split("\n## ")[1]
    assert warpstep("run", build(str(ROOT / "examples" / "photo.cu"))).stdout in part
    assert_transcript_is_true("photo.cu", part)


@needs_gdb
def test_the_demo_ends_at_the_line_with_the_bug():
    program = build(str(ROOT / "examples" / "photo.cu"))
    said = subprocess.check_output([ROOT / "examples" / "demo.sh", WARPSTEP, program], text=True)
    assert re.search(r"^9\t +float right = ", said, re.M) and re.findall(r"^\$\d = (.*)", said, re.M) == ["15", "false"]


def test_the_rest_of_the_tutorial():
    rest = TUTORIAL.split("\n## ", 2)[2]
    extras = re.findall(r"`(.*?)`", "".join(re.findall(r"^\| (`.*?) \|", rest, re.M)))
    assert_transcript_is_true("average.cu", rest, *extras)

    said = warpstep("check", build(str(ROOT / "examples" / "smooth.cu"))).stderr
    assert all(row in said for row in re.findall(r"^(?:smooth.cu|warpstep):.*", rest, re.M))


def test_the_man_page_has_every_option():
    page = (ROOT / "packaging" / "warpstep.1").read_text().replace("\\-", "-")
    assert not [option for option in re.findall(r"--[a-z][a-z-]+", warpstep("--help").stdout) if option not in page]


def test_links_lead_somewhere():
    for page in *ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        assert all((page.parent / target).exists() for target in re.findall(r"\]\((?!http)([^)#]+)", prose)), page


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_guides_to_the_code_name_files_and_functions_that_exist(page):
    prose = re.sub(r"```.*?```", "", (ROOT / page).read_text(), flags=re.S)
    paths = re.findall(r"`(\w+/[\w/]+\.\w+)`", prose)
    assert paths and not [path for path in paths if not (ROOT / path).exists() and not (ROOT / "src" / path).exists()]

    files = [file for pattern in ("src/**/*.[ch]", "tests/*support.py", "tests/conftest.py", "tests/windows/*.py")
             for file in ROOT.glob(pattern)]
    words = {word for file in files for word in re.findall(r"\w+", file.read_text())}
    assert not [name for name in re.findall(r"`(\w+_\w+)`", prose) if name not in words]


def test_bash_completes_an_option():
    script = f"""source {ROOT}/packaging/warpstep.bash
                 COMP_WORDS=({WARPSTEP} check --lea); COMP_CWORD=2; _warpstep; echo "${{COMPREPLY[@]}}" """
    assert sorted(subprocess.check_output(["bash", "-c", script], text=True).split()) == ["--leak-check", "--leaks"]


def assert_python_package_works(site, installed):
    """With warpstep on no path, the package finds the one that it came with, and pytest finds the plugin."""
    script = f"""import site; site.addsitedir({str(site)!r})
import importlib.metadata, pytest, warpstep.executable
print(importlib.metadata.version("warpstep"), warpstep.executable.find_executable(), sep="\\n")
pytest.main(["--markers"])"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=site, env={}, text=True).splitlines()
    assert said[:2] == [warpstep("--version").stdout.split()[1], str(installed)]
    assert any("warpstep_expect" in row for row in said)


def assert_pip_installs_the_package(installed, site):
    folder = pathlib.Path(subprocess.check_output([installed, "--python-package"], text=True).rstrip("\n"))
    before = sorted(folder.rglob("*"))
    offline = ["--no-index", "--no-build-isolation"]
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", *offline, "--target", site, folder], check=True)
    assert sorted(folder.rglob("*")) == before
    assert_python_package_works(site, installed)


def assert_the_deb_has_the_package(deb, root):
    subprocess.run(["dpkg-deb", "-x", deb, root], check=True)
    site = root / "usr/lib/python3/dist-packages"
    (site / "warpstep.pth").write_text(str(root) + (site / "warpstep.pth").read_text())
    assert_python_package_works(site, root / "usr/bin/warpstep")


@pytest.mark.skipif(pathlib.Path(WARPSTEP).parent.parent.name != "build", reason="only the plain build is packaged")
def test_the_archive_brings_its_libraries_and_can_be_moved(tmp_path):
    names = subprocess.check_output(["scripts/dist.sh", "build"], cwd=ROOT, text=True).split()
    subprocess.run(["tar", "xzf", next(name for name in names if name.endswith(".gz")), "-C", tmp_path], check=True)
    installed = next(tmp_path.iterdir()).rename(tmp_path / "moved here") / "bin" / "warpstep"
    outside = re.findall(r"(\S+) => /(?!.*moved here)", subprocess.check_output(["ldd", installed], text=True))
    assert all(re.match(r"lib(c|m|dl|rt|pthread)\.so", name) for name in outside)
    said = subprocess.check_output([installed, "--batch", "-ex", "break 18", "-ex", "run", "-ex", "print partial[0]",
                                    build(str(ROOT / "examples" / "average.cu"))], cwd=tmp_path, text=True,
                                   env={"PATH": os.defpath, "WARPSTEP_DEVICE": "cpu"})
    assert "$1 = 96" in said

    if all(map(has_library, ["pip", "setuptools", "wheel"])):
        assert_pip_installs_the_package(installed, tmp_path / "site")
    for deb in (name for name in names if name.endswith(".deb")):
        assert_the_deb_has_the_package(deb, tmp_path / "deb")
