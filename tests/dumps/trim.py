"""Makes a recorded core dump fit to be kept here. Usage: trim.py DUMP OUTPUT.gz [ADDRESS...]

A dump holds the driver's own kernels and memory, which are not ours to pass on. So this keeps only the cubins that have
C++ kernels, and the global memory that is at one of the addresses.
"""

import gzip
import pathlib
import struct
import sys

MANAGED_MEMORY, GLOBAL_MEMORY, PLAIN_CUBIN, LOADED_CUBIN = (0x80000000 + kind for kind in (1, 2, 6, 7))
SECTION_HEADER = struct.Struct("<IIQQQQ")  # As far as its size.
SECTION_HEADER_SIZE = 64
KEPT_BYTES = 256  # From each address on.


def trim(dump: bytearray, addresses: list[int]) -> None:
    (headers_at,) = struct.unpack_from("<Q", dump, 40)
    (count,) = struct.unpack_from("<H", dump, 60)

    for at in range(headers_at, headers_at + count * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE):
        name, kind, flags, start, offset, size = SECTION_HEADER.unpack_from(dump, at)
        is_ours = kind == LOADED_CUBIN and b".text._Z" in dump[offset:offset + size]
        if is_ours or kind not in (MANAGED_MEMORY, GLOBAL_MEMORY, PLAIN_CUBIN, LOADED_CUBIN):
            continue

        kept = max((address - start + KEPT_BYTES for address in addresses if 0 <= address - start < size), default=0)
        dump[offset + kept:offset + size] = bytes(size - kept)
        SECTION_HEADER.pack_into(dump, at, name, kind, flags, start, offset, kept)


def main() -> None:
    dump = bytearray(pathlib.Path(sys.argv[1]).read_bytes())
    trim(dump, [int(word, 0) for word in sys.argv[3:]])
    pathlib.Path(sys.argv[2]).write_bytes(gzip.compress(dump, mtime=0))


if __name__ == "__main__":
    main()
