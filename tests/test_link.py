"""The handshake between a program and warpstep. The test plays a warpstep of another version."""

import os
import socket
import struct
import subprocess

import pytest

from support import SHIM, TIMEOUT, build

TAP = SHIM.with_name("libwarpstep-tap.so")
OTHER_VERSION = b"WSTP" + struct.pack("<I", 0xffffffff)


@pytest.mark.parametrize("preloaded, variable", [
    (f"{SHIM}", "WARPSTEP_SOCKET"),
    (f"{SHIM}", "WARPSTEP_ATTACH_SOCKET"),
    (f"{TAP}:{SHIM}", "WARPSTEP_TAP_SOCKET"),
], ids=["shim", "attach", "tap"])
def test_another_version_of_warpstep_ends_the_program_with_advice(preloaded, variable):
    address = f"warpstep-{os.getpid()}-link-test"
    environment = {**os.environ, "LD_PRELOAD": preloaded, variable: address}
    if variable == "WARPSTEP_TAP_SOCKET":  # The shim stands in for the driver, and the tap connects first.
        environment["WARPSTEP_SOCKET"] = address

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("\0" + address)
        listener.listen()
        listener.settimeout(TIMEOUT)
        program = subprocess.Popen([build("correct/histogram.cu")], env=environment, stderr=subprocess.PIPE, text=True)
        with listener.accept()[0] as connection:
            connection.sendall(OTHER_VERSION)
            assert connection.recv(len(OTHER_VERSION), socket.MSG_WAITALL).startswith(b"WSTP")

    message = program.communicate(timeout=TIMEOUT)[1]
    assert program.returncode == 2
    assert "from another version of warpstep" in message and "reinstall" in message
