#include "symbols/host.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>

#include "binary/elf_file.h"
#include "symbols/symbols.h"

bool is_system_source(const char *path)
{
    return strstr(path, "/targets/x86_64-linux/include/") || strstr(path, "/cuda/include/") ||
           strstr(path, "/include/c++/") || starts_with(path, "/usr/include/") || ends_with(path, ".stub.c") ||
           strstr(path, "/lib/clang/");
}

// Separate debug files are not looked for: libdw would ask servers on the network for them.
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                              const char *link, GElf_Word checksum, char **result)
{
    return -1;
}

// nvcc's wrappers around a launch claim the kernel's own lines.
static bool is_launch_stub(const char *symbol)
{
    return symbol && strstr(symbol, "__device_stub_");
}

char *host_source_line(pid_t pid, const uint64_t *addresses, size_t count)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    Dwfl *process = dwfl_begin(&callbacks);
    struct text site = {0};
    if (!process || dwfl_linux_proc_report(process, pid) != 0 || dwfl_report_end(process, NULL, NULL) != 0)
        count = 0;
    size_t first = 0;
    for (size_t i = 0; i < count && addresses[i]; i++) {
        Dwfl_Module *module = dwfl_addrmodule(process, addresses[i] - 1);
        if (module && is_launch_stub(dwfl_module_addrname(module, addresses[i] - 1)))
            first = i + 2; // The stub's caller is the function that bears the kernel's name.
    }
    for (size_t i = first; i < count && addresses[i] && !site.length; i++) {
        Dwfl_Line *line = dwfl_getsrc(process, addresses[i] - 1);
        int number = 0;
        const char *file = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
        if (file && !is_system_source(file))
            text_format(&site, "%s:%d", base_name(file), number);
    }
    dwfl_end(process);
    return site.length ? text_take(&site) : NULL;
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
