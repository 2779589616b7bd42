"""Makes a recorded core dump fit to be kept here. Usage: trim.py DUMP OUTPUT.gz [ADDRESS...]

A dump holds the driver's own kernels and memory, which are not ours to pass on. So this keeps only the cubins that have
C++ kernels, and the global memory that begins at one of the addresses.
"""

import gzip
import pathlib
import struct
import sys

MANAGED_MEMORY, GLOBAL_MEMORY, PLAIN_CUBIN, LOADED_CUBIN = (0x80000000 + kind for kind in (1, 2, 6, 7))
FILE_HEADER_SIZE, HEADERS_OFFSET_AT, HEADER_COUNT_AT = 64, 40, 60
SECTION_HEADER = struct.Struct("<IIQQQQ24s")
KEPT_BYTES = 256  # Of each range of memory.


def kept_part(kind: int, address: int, contents: bytes, addresses: list[int]) -> bytes:
    if kind in (MANAGED_MEMORY, GLOBAL_MEMORY):
        return contents[:KEPT_BYTES] if address in addresses else b""
    if kind == PLAIN_CUBIN or (kind == LOADED_CUBIN and b".text._Z" not in contents):
        return b""
    return contents


def trim(dump: bytes, addresses: list[int]) -> bytes:
    (headers_at,) = struct.unpack_from("<Q", dump, HEADERS_OFFSET_AT)
    (count,) = struct.unpack_from("<H", dump, HEADER_COUNT_AT)
    old_headers = dump[headers_at:headers_at + count * SECTION_HEADER.size]

    trimmed = bytearray(dump[:FILE_HEADER_SIZE])
    headers = bytearray()
    for name, kind, flags, address, offset, size, rest in SECTION_HEADER.iter_unpack(old_headers):
        contents = kept_part(kind, address, dump[offset:offset + size], addresses)
        headers += SECTION_HEADER.pack(name, kind, flags, address, len(trimmed), len(contents), rest)
        trimmed += contents

    struct.pack_into("<Q", trimmed, HEADERS_OFFSET_AT, len(trimmed))
    return bytes(trimmed + headers)


def main() -> None:
    trimmed = trim(pathlib.Path(sys.argv[1]).read_bytes(), [int(word, 0) for word in sys.argv[3:]])
    pathlib.Path(sys.argv[2]).write_bytes(gzip.compress(trimmed, mtime=0))


if __name__ == "__main__":
    main()
