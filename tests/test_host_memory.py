"""Containers and device memory, as commands see them from host frames and from device frames."""

import re
import struct

from support import Session, build, needs_gdb, place

PROGRAM = "scenarios/containers.cu"


def at(mark, *commands):
    return Session(build(PROGRAM), f"tbreak {place(PROGRAM, mark)}", "run", *commands)


def summary(reply):
    return reply.splitlines()[0]


@needs_gdb
def test_a_container_is_viewed_by_its_elements():
    expected = {"floats 2 2": "2 x 2 float, from 1 to 4.", "same": "1 x 4 float, from 1 to 4.",
                "doubles": "1 x 3 double, from 0.5 to 2.5.", "shorts 2 3": "2 x 3 short, from 9 to 9.",
                "on_device": "1 x 4 float, from 1 to 4.", "on_device.data().get() 1 2": "1 x 2 float, from 1 to 2.",
                "buffer.view().get() 1 2": "1 x 2 int, from 7 to 14.",
                "grid": "2 x 3 int, from 1 to 6.", "rows 2 3": "2 x 3 int, from 1 to 6.",
                "alias 2 2": "2 x 2 int, from 7 to 28.", "table+1 1 2": "1 x 2 int, from 20 to 30.",
                "floats 3 3": "floats has only 4 numbers, not 9.", "grid 3 3": "grid has only 6 numbers, not 9."}
    session = at("done", *(f"view {text}" for text in expected))
    assert [summary(reply) for reply in session.each("view")] == list(expected.values())


@needs_gdb
def test_the_bytes_of_a_struct_are_never_viewed_as_numbers():
    on_host = "pairs", "flags", "nested", "linked", "pair", "&pair", "buffer", "owner", "padded", "device_pairs"
    host = at("done", *(f"view {name} 1 2" for name in on_host))
    device = at("store", "view padded 1 2", "view pairs 1 2", "view point", "view point 2 2")
    *refused, point, too_many = device.each("view")
    assert all("is not an array" in reply for reply in host.each("view") + refused)
    assert (summary(point), too_many) == ("1 x 2 float, from 1 to 2.", "point has only 2 numbers, not 4.")


@needs_gdb
def test_device_memory_behind_calls_references_and_casts():
    expected = {"*buffer.data()@4": "{7, 14, 21, 28}", "buffer.data()[1]": "14", "buffer.uses": "2",
                "*on_device.data().get()@4": "{1, 2, 3, 4}", "on_device.data().get()[2]": "3", "buffer.at(2) + 1": "22",
                "*owner + owner.get()[1]": "21", "second": "14", "(d + 1)[1]": "21", "*d@2@2": "{{7, 14}, {21, 28}}",
                "*d@(d[0] - 5)": "{7, 14}", "reinterpret_cast<short *>(d)[2]": "14", "d[1] - -d[0] * 1e+1": "84",
                "*buffer.view().get()@2": "{7, 14}", "on_device[1] + shorts[0]": "11", "*shorts.data()": "9",
                "table + 1 == &table[1]": "true", "none && none->data()[0]": "false"}
    session = at("done", *(f"print {text}" for text in expected), "print d && buffer.data()[0]", "print name",
                 "x/2dw untyped", "x/2dw rows", "whatis level", "whatis $2")
    assert session.values[:-1] == list(expected.values())
    assert "cannot reach device memory" in session["print d && buffer.data()[0]"]
    assert session["print name"].endswith(" <in device memory>")
    assert session["x/2dw untyped"].endswith("\t7\t14") and session["x/2dw rows"].endswith("\t1\t2")
    assert session.each("whatis") == ["type = short", "type = int"]


@needs_gdb
def test_a_thrust_vector_while_a_kernel_is_stopped():
    session = at("store", "up", "print *on_device.data().get()@2", "print on_device[3]", "view on_device",
                 "x/2fw &on_device[1]", "watch on_device[2]")
    assert session["x/2fw"].endswith("\t2\t3") and session["watch"] == "Watchpoint 2: on_device[2]"
    assert session.values == ["{1, 2}", "4"] and summary(session["view"]) == "1 x 4 float, from 1 to 4."


@needs_gdb
def test_each_effect_of_an_expression_happens_once():
    session = at("done", "print d[i++]", "print i", "print *d++", "print *--d", "print d[0] = d[1] = 5",
                 "print d[2]++", "set var buffer.data()[3] += 2", "print buffer.uses", "print i = 2, d[i]", "continue")
    assert session.values == ["7", "1", "7", "7", "5", "21", "1"]
    assert "Give two commands" in session["print i = 2, d[i]"]
    assert "result 5 5 22 30" in session["continue"]


@needs_gdb
def test_output_and_printf():
    host = at("done", "output *d@4", "output/x table", r'printf "%s %d %lu\n", name, buffer.data()[3], 1ul << 40',
              'eval "print d[%d]", level')
    assert host.each("output") == ["{7, 14, 21, 28}"] and host["output/x table"] == "{0xa, 0x14, 0x1e, 0x28}"
    assert host["printf"] == f"kernel 28 {1 << 40}" and host.values == ["28"]

    device = at("store", "output tile", r'printf "%d %.1f\n", tile[t + 1], point.y')
    assert (device["output"], device["printf"]) == ("{100, 101, 102, 103}", "101 2.0")


def offsets(reply, start):
    base = int(re.search("0x[0-9a-f]+", start)[0], 16)
    return [int(address, 16) - base for address in re.findall("^0x[0-9a-f]+", reply, re.M)]


@needs_gdb
def test_find():
    host = at("done", "print d", "print name", "print &grid", "set var d[3] = 14", "find /w d, +16, 14",
              "print $numfound", "find /1 d, d + 3, d[1]", 'find name, +7, "nel"', "find /b grid, +sizeof(grid), 5, 0",
              "find d, +16, 15", "find d, +64, 21")
    d, name, grid, count = host.values
    both, first, text, on_host, none, beyond = host.each("find")
    assert (offsets(both, d), count, offsets(first, d)) == ([4, 12], "2", [4]) and both.endswith("2 patterns found.")
    assert (offsets(text, name), offsets(on_host, grid), none) == ([3], [16], "Pattern not found.")
    assert offsets(beyond, d) == [8] and "The search ended early" in beyond

    device = at("store", "print &tile", "find tile, +16, 101, 102")
    assert offsets(device["find"], device.values[0]) == [4]


@needs_gdb
def test_dump_append_and_restore(tmp_path):
    saved, kept, shared = tmp_path / "saved", tmp_path / "kept", tmp_path / "shared"
    kept.write_text("as it was")
    session = at("done", f"dump binary value {saved} *d@4", f"append memory {saved} table table+4",
                 f"dump memory {kept} d d+5", f"dump ihex memory {kept}.hex d d+4", f"restore {saved} binary d",
                 "print d[0]", f"restore {saved} binary (char*)d-16 16", f"restore {saved} binary grid 0 8",
                 "print grid[0]", "continue")
    assert struct.unpack("8i", saved.read_bytes()) == (7, 14, 21, 28, 10, 20, 30, 40)
    assert "Cannot access memory" in session["dump memory"] and kept.read_text() == "as it was"
    assert "cannot reach device memory" in session["dump ihex"]
    assert "Cannot access memory" in session.first("restore")
    assert session.values == ["7", "{7, 14, 3}"] and "result 10 20 30 40" in session["continue"]

    at("store", f"dump memory {shared} tile tile+2", f"append value {shared} point")
    assert struct.unpack("2i2f", shared.read_bytes()) == (100, 101, 1, 2)


@needs_gdb
def test_what_gdb_would_get_wrong_is_refused_by_name():
    expected = {"with print union -- print d[0]": "cannot reach device memory",
                "with print union -- print table": "cannot see the device variable table",
                "watch table[0] * 2": "cannot see the device variable table", "watch d[0] + i": "Watch its parts",
                "info scope scale_all": "scale_all is a kernel", "info scope main": "covers only host code",
                "tty /dev/null": "gdb does not start the program", "det": "take the program away",
                "show values": "not supported"}
    session = at("done", *expected, "print 1", "with print union -- print i + 5", "print $2 + 1", "continue")
    assert not [command for command, words in expected.items() if words not in session[command]]
    assert session.values == ["1", "5", "6"] and "exited normally" in session["continue"]


@needs_gdb
def test_a_host_condition_on_device_memory():
    lap = place(PROGRAM, "lap")
    session = Session(build(PROGRAM), f"break {lap} if d[lap] == 14", f"break {lap} if table[lap] == 30",
                      f"break {lap} if lap == 3 && none->uses", f'dprintf {lap} if lap == 0, "%lu %s\\n", sum, name',
                      "run", "print lap", "continue", "print lap", "continue")
    assert session.values == ["1", "2"] and f"{1 << 40} kernel" in session["run"]
    assert "could not be tested" not in session["run"] + session.first("continue")
    assert "breakpoint 3 could not be tested. Cannot access memory" in session.last("continue")
