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

const struct host_mapping *host_mappings(pid_t pid, struct arena *arena, size_t *count)
{
    FILE *maps = fopen(arena_format(arena, "/proc/%d/maps", (int)pid), "re");
    AUTO_FREE char *line = NULL;
    VEC(struct host_mapping) found = {0};
    for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        const char *path = strstr(line, " r-xp ") ? strchr(line, '/') : NULL;
        VEC_PUSH(found,
                 {start, strtoull(rest + 1, NULL, 16), path ? arena_string(arena, path, strcspn(path, "\n")) : NULL});
    }
    if (maps)
        fclose(maps);
    *count = found.count;
    const struct host_mapping *mappings = VEC_TO_ARENA(arena, found);
    VEC_FREE(found);
    return mappings;
}

bool host_address_is_mapped(pid_t pid, uint64_t address)
{
    AUTO_ARENA struct arena arena = {0};
    size_t count;
    const struct host_mapping *mappings = host_mappings(pid, &arena, &count);
    for (size_t i = 0; i < count; i++)
        if (mappings[i].start <= address && address < mappings[i].end)
            return true;
    return false;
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
