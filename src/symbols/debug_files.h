// Separate debug files are not looked for: libdw would ask servers on the network for them.
#pragma once

#include <elfutils/libdwfl.h>

static inline int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                                     const char *file, const char *link, GElf_Word checksum, char **result)
{
    return -1;
}
