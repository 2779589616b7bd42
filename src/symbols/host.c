#include "symbols/host.h"

#include <stdio.h>

#include "binary/elf_file.h"
#include "symbols/symbols.h"

// As in /usr/local/cuda-13.0/include/ and a wheel's nvidia/cu13/include/.
static bool is_in_toolkit(const char *path)
{
    for (const char *at = strstr(path, "/cu"); at; at = strstr(at + 1, "/cu")) {
        const char *version = at + (starts_with(at, "/cuda") ? strlen("/cuda") : strlen("/cu"));
        if (starts_with(version + strspn(version, "-.0123456789"), "/include/"))
            return true;
    }
    return strstr(path, "/targets/x86_64-linux/include/") || strstr(path, "/nvidia/cuda_");
}

bool is_system_source(const char *path)
{
    bool in_cccl = strstr(path, "/cub/") || strstr(path, "/thrust/") || strstr(path, "/libcudacxx/");
    return is_in_toolkit(path) || (in_cccl && !ends_with(path, ".cu")) || strstr(path, "/include/c++/") ||
           starts_with(path, "/usr/include/") || ends_with(path, ".stub.c") || strstr(path, "/lib/clang/");
}

bool host_address_is_mapped(pid_t pid, uint64_t address)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "/proc/%d/maps", (int)pid);
    FILE *maps = fopen(path.bytes, "re");
    AUTO_FREE char *line = NULL;
    bool mapped = false;
    for (size_t capacity = 0; maps && !mapped && getline(&line, &capacity, maps) > 0;) {
        char *rest;
        mapped = strtoull(line, &rest, 16) <= address && address < strtoull(rest + 1, NULL, 16);
    }
    if (maps)
        fclose(maps);
    return mapped;
}

bool host_defines_function(struct bytes executable, const char *name)
{
    Elf *elf = elf_open_bytes((void *)executable.data, executable.size);
    bool found = false;
    GElf_Sym symbol;
    const char *candidate;
    for (size_t i = 0; elf && !found && (candidate = elf_symbol(elf, i, &symbol)); i++)
        found =
            GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && name_matches(name, candidate);
    elf_end(elf);
    return found;
}
