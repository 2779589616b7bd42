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
