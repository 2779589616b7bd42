#include "binary/cubin.h"

#include "base/text.h"

// Takes one record of a .nv.info section, and gives its attribute.
static uint64_t take_attribute(struct cursor *info, struct cursor *value)
{
    enum { FORMAT_SIZED = 4 };
    uint64_t format = cursor_number(info, 1), attribute = cursor_number(info, 1), size = cursor_number(info, 2);
    *value = (struct cursor){.bytes = cursor_slice(info, format == FORMAT_SIZED ? size : 0)};
    return attribute;
}

unsigned cubin_register_count(Elf *cubin, const char *kernel)
{
    enum { ATTRIBUTE_REGISTER_COUNT = 0x2f };
    struct cursor info = {.bytes = elf_section_bytes(elf_find_section(cubin, ".nv.info"))}, value;
    while (cursor_left(&info)) {
        GElf_Sym symbol;
        const char *name = take_attribute(&info, &value) == ATTRIBUTE_REGISTER_COUNT
                               ? elf_symbol(cubin, cursor_number(&value, 4), &symbol)
                               : NULL;
        if (name && string_equal(name, kernel))
            return (unsigned)cursor_number(&value, 4);
    }
    return 0;
}

size_t cubin_parameter_at(struct bytes kernel_info, uint64_t address)
{
    enum { ATTRIBUTE_PARAMETER_BANK = 0x0a, ATTRIBUTE_PARAMETER = 0x17, ATTRIBUTE_LARGE_PARAMETER = 0x45 };
    struct cursor all = {.bytes = kernel_info}, value;
    uint64_t base = 0;
    for (struct cursor info = all; cursor_left(&info);)
        if (take_attribute(&info, &value) == ATTRIBUTE_PARAMETER_BANK)
            base = cursor_number_at(&value, 4, 2);
    for (struct cursor info = all; base && cursor_left(&info);) {
        uint64_t attribute = take_attribute(&info, &value);
        if ((attribute == ATTRIBUTE_PARAMETER || attribute == ATTRIBUTE_LARGE_PARAMETER) &&
            base + cursor_number_at(&value, 6, 2) == address)
            return cursor_number_at(&value, 4, 2);
    }
    return SIZE_MAX;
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
