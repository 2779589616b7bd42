#include "binary/cubin.h"

#include "base/text.h"

unsigned cubin_register_count(Elf *cubin, const char *kernel)
{
    enum { FORMAT_SIZED = 4, ATTRIBUTE_REGISTER_COUNT = 0x2f };
    struct cursor info = {.bytes = elf_section_bytes(elf_find_section(cubin, ".nv.info"))};
    while (cursor_left(&info)) {
        uint64_t format = cursor_number(&info, 1), attribute = cursor_number(&info, 1), size = cursor_number(&info, 2);
        struct cursor value = {.bytes = cursor_slice(&info, format == FORMAT_SIZED ? size : 0)};
        GElf_Sym symbol;
        const char *name =
            attribute == ATTRIBUTE_REGISTER_COUNT ? elf_symbol(cubin, cursor_number(&value, 4), &symbol) : NULL;
        if (name && string_equal(name, kernel))
            return (unsigned)cursor_number(&value, 4);
    }
    return 0;
}

bool cubin_has_code(Elf *cubin)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin, section));)
        if (starts_with(elf_section_name(cubin, section), ".text.") ||
            starts_with(elf_section_name(cubin, section), ".nv.global"))
            return true;
    return false;
}

unsigned cubin_toolkit(Elf *cubin)
{
    enum { FIRST_TOOLKIT = 30 };
    static const char mark[] = "release ";
    struct cursor note = {.bytes = elf_section_bytes(elf_find_section(cubin, ".note.nv.tkinfo"))};
    while (cursor_left(&note)) {
        const char *release = strstr(cursor_string(&note), mark);
        if (!release)
            continue;
        char *rest;
        unsigned long major = strtoul(release + strlen(mark), &rest, 10);
        return *rest == '.' ? (unsigned)(major * 10 + strtoul(rest + 1, NULL, 10)) : 0;
    }
    GElf_Ehdr header; // Before there was a note, the toolkit's version stood in for ELF's.
    return gelf_getehdr(cubin, &header) && header.e_version >= FIRST_TOOLKIT ? header.e_version : 0;
}
