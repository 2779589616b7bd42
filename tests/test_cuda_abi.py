"""Compares what src/cuda declares with the real headers of the toolkit that nvcc uses.

Both are compiled with debug information, and the compiler's own account of each type is compared. So whatever is added
to src/cuda is checked without being listed here.
"""

import dataclasses
import functools
import pathlib
import re
import subprocess
import tempfile

import pytest

from support import ROOT, nvcc_version

HEADERS = sorted((ROOT / "src" / "cuda").glob("*.h"))
OUR_TEXT = "".join(header.read_text() for header in HEADERS)
REAL_HEADERS = ["cuda.h", "cuda_runtime_api.h", "fatbinary_section.h", "library_types.h", "cublas_api.h",
                "cublasLt.h", "nvtx3/nvToolsExtMemCudaRt.h"]
DESCRIBED_VERSION = (13, 0)  # This toolkit has every name but the old forms, so there a missing one is a misspelling.
LATER_TEXT = (ROOT / "src" / "cuda" / "later.h").read_text()  # It has the names that are newer than that toolkit.
CUDA_NAME = re.compile(r"CU|cu|FATBINC_|__fatBin|textureReference|nvtx|NVTX")
OLD_FORM = re.compile(r"(\w+)_(11|12)")


@dataclasses.dataclass
class Entry:
    """One entry of DWARF's tree."""

    tag: str
    attributes: dict
    children: list
    type: "Entry | None" = None

    @property
    def name(self):
        return self.attributes.get("name", "")

    def number(self, attribute):
        return int(self.attributes.get(attribute, "0"), 0)


def read_entries(path):
    dump = subprocess.run(["readelf", "--debug-dump=info", path], check=True, capture_output=True, text=True).stdout
    by_offset = {}
    parents = []
    for line in dump.splitlines():
        if match := re.match(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)", line):
            entry = by_offset[int(match[2], 16)] = Entry(match[3], {}, [])
            del parents[int(match[1]):]
            if parents:
                parents[-1].children.append(entry)
            parents.append(entry)
        elif match := re.match(r" +<\w+> +DW_AT_(\w+) *: (?:.*[:)] )?(\S*)", line):
            parents[-1].attributes[match[1]] = match[2]

    for entry in by_offset.values():
        if "type" in entry.attributes:
            entry.type = by_offset[int(entry.attributes["type"].strip("<>"), 16)]
    return list(by_offset.values())


@dataclasses.dataclass
class Declarations:
    types: dict
    constants: dict


def compile_declarations(compiler, text):
    with tempfile.TemporaryDirectory() as folder:
        source = pathlib.Path(folder) / "declarations.c"
        source.write_text(text)
        subprocess.run([*compiler, "-c", source, "-o", source.with_suffix(".o")], check=True)
        entries = read_entries(source.with_suffix(".o"))

    tags = {entry.name: entry for entry in entries if entry.tag in ("structure_type", "enumeration_type")}
    typedefs = {entry.name: entry for entry in entries if entry.tag == "typedef"}
    constants = {entry.name.removeprefix("macro_"): entry.number("const_value")
                 for entry in entries if entry.tag == "enumerator"}
    return Declarations(tags | typedefs, constants)


def macros_as_enumerators(names):
    """Macros leave no trace in debug information, so each is given an enumerator."""
    return "".join(f"#ifdef {name}\nenum {{ macro_{name} = (long){name} }};\n#endif\n" for name in names)


def read_our_declarations():
    text = "".join(f'#include "{header}"\n' for header in HEADERS)
    text += macros_as_enumerators(re.findall(r"#define (CU\w+) ", OUR_TEXT))
    return compile_declarations(["cc", f"-I{ROOT}/src", "-w", "-g", "-fno-eliminate-unused-debug-types"], text)


OURS = read_our_declarations()
FUNCTIONS = [name.removesuffix("_fn") for name in OURS.types if name.endswith("_fn")]
TYPES = [name for name, entry in OURS.types.items()
         if entry.tag == "typedef" and CUDA_NAME.match(name) and not name.endswith("_fn")]
CONSTANTS = [name for name in OURS.constants if CUDA_NAME.match(name)]
STATUSES = dict(re.findall(r"(\w+) = \d+, +// (cuda\w+)", OUR_TEXT))


@functools.cache
def real():
    # With this macro, cuda.h declares every form of each function under the name of its symbol.
    text = "#define __CUDA_API_VERSION_INTERNAL\n#define CUBLASAPI\n"
    text += "".join(f"#if __has_include(<{header}>)\n#include <{header}>\n#endif\n" for header in REAL_HEADERS)
    with tempfile.NamedTemporaryFile("w", suffix=".c") as source:
        source.write(text)
        source.flush()
        expanded = subprocess.run(["nvcc", "-E", source.name], check=True, capture_output=True, text=True).stdout

    declared = set(re.findall(r"\b(cu\w+) *\(", expanded))
    text += "".join(f"typedef __typeof__({name}) {name}_fn;\n" for name in FUNCTIONS if name in declared)
    text += macros_as_enumerators(CONSTANTS)
    return compile_declarations(["nvcc", "-w", "-Xcompiler", "-g,-fno-eliminate-unused-debug-types"], text)


def look_up(declarations, name):
    if name in declarations:
        return declarations[name]

    is_optional = name.lower().startswith("cublas")  # A toolkit can be installed without cuBLAS.
    assert is_optional or name in LATER_TEXT or nvcc_version() != DESCRIBED_VERSION, f"CUDA has no {name}"
    pytest.skip(f"this CUDA toolkit has no {name}")


def plain(entry):
    """The type behind any typedefs and qualifiers. None is void."""
    while entry and entry.tag in ("typedef", "const_type", "volatile_type"):
        entry = entry.type
    return entry


def size_of(entry):
    entry = plain(entry)
    if entry.tag == "array_type":
        return size_of(entry.type) * (entry.children[0].number("upper_bound") + 1)
    return entry.number("byte_size")


def layout_of(entry, prefix="", start=0):
    """The offset and size of each member that is not itself a struct or a union, by its path. Padding is left out."""
    layout = {}
    for member in plain(entry).children:
        if member.tag != "member" or member.name.startswith("reserved"):
            continue
        offset = start + member.number("data_member_location")
        if plain(member.type).tag in ("structure_type", "union_type"):
            layout |= layout_of(member.type, f"{prefix}{member.name}." if member.name else prefix, offset)
        else:
            layout[prefix + member.name] = (offset, size_of(member.type))
    return layout


def describe(entry):
    """What a call depends on: the sizes of its arguments, and of what they point to. Handles differ by their tags."""
    entry = plain(entry)
    if entry is None:
        return "void"
    if entry.tag == "pointer_type":
        return describe(entry.type) + " *"
    if entry.tag == "subroutine_type":
        return f"{describe(entry.type)} ({', '.join(describe(parameter.type) for parameter in entry.children)})"
    if entry.name in ("CUDA_KERNEL_NODE_PARAMS_st", "CUDA_RESOURCE_VIEW_DESC_st") or "declaration" in entry.attributes:
        return entry.name  # warpstep never looks inside these.
    return f"{size_of(entry)} bytes"


def real_name_of(name):
    """Skips a type's form for another major version than the toolkit's."""
    major = nvcc_version()[0]
    if f"{name}_{major}" in OURS.types:
        pytest.skip(f"in this CUDA toolkit, {name} is {name}_{major}")

    old_form = OLD_FORM.fullmatch(name)
    if not old_form:
        return name
    if int(old_form[2]) != major:
        pytest.skip(f"{name} needs the toolkit of CUDA {old_form[2]}")
    return old_form[1]


@pytest.mark.parametrize("name", TYPES)
def test_a_type_has_cudas_layout(name):
    ours = OURS.types[name]
    theirs = look_up(real().types, real_name_of(name))
    if "declaration" in plain(ours).attributes:
        return

    if f"ASSERT_PREFIX_SIZE({name}," in OUR_TEXT:
        assert size_of(ours) <= size_of(theirs)
    else:
        assert size_of(ours) == size_of(theirs)

    real_layout = layout_of(theirs)
    for member, place in layout_of(ours).items():
        if member in real_layout or nvcc_version() >= DESCRIBED_VERSION:
            assert real_layout.get(member) == place, member


@pytest.mark.parametrize("name", CONSTANTS)
def test_a_constant_has_cudas_value(name):
    assert OURS.constants[name] == look_up(real().constants, name)


@pytest.mark.parametrize("name", [code.name for code in OURS.types["status"].children])
def test_a_status_has_the_value_of_the_error_that_it_names(name):
    assert OURS.constants[name] == look_up(real().constants, STATUSES[name])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_cudas_parameters(name):
    assert describe(OURS.types[f"{name}_fn"]) == describe(look_up(real().types, f"{name}_fn"))


def test_every_struct_asserts_its_size():
    defined = set(re.findall(r"^typedef (?:struct|union) \{\n(?:.*\n)*?\} (\w+);", OUR_TEXT, re.M))
    assert defined == set(re.findall(r"^ASSERT_(?:PREFIX_)?SIZE\((\w+),", OUR_TEXT, re.M))


def test_nothing_escapes_the_comparison_by_its_name():
    assert set(OURS.constants) == {*CONSTANTS, *STATUSES}
    assert set(re.findall(r"^(?:typedef .*)?\} (\w+);", OUR_TEXT, re.M)) <= set(TYPES)
