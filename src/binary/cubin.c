#include "binary/cubin.h"

#include "base/text.h"

// The .nv.info sections are lists of attributes. These are the ones that warpstep reads.
enum {
    ATTRIBUTE_PARAMETER_BANK = 0x0a,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_REGISTER_COUNT = 0x2f,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
};

struct cubin_attribute {
    uint64_t kind;
    struct cursor value;
};

static struct cubin_attribute take_attribute(struct cursor *info)
{
    uint64_t format = cursor_number(info, 1);
    uint64_t kind = cursor_number(info, 1);
    uint64_t size = cursor_number(info, 2);

    // In the other formats, the two bytes are themselves the value and nothing follows them.
    enum { FORMAT_SIZED = 4 };
    struct bytes value = cursor_slice(info, format == FORMAT_SIZED ? size : 0);
    return (struct cubin_attribute){kind, {.bytes = value}};
}

unsigned cubin_register_count(Elf *cubin, const char *kernel)
{
    struct cursor info = {.bytes = elf_section_bytes(elf_find_section(cubin, ".nv.info"))};
    while (cursor_left(&info)) {
        struct cubin_attribute attribute = take_attribute(&info);
        if (attribute.kind != ATTRIBUTE_REGISTER_COUNT)
            continue;

        uint64_t symbol_index = cursor_number(&attribute.value, 4);
        uint64_t count = cursor_number(&attribute.value, 4);

        GElf_Sym symbol;
        const char *name = elf_symbol(cubin, symbol_index, &symbol);
        if (name && string_equal(name, kernel))
            return (unsigned)count;
    }
    return 0;
}

// Returns where a kernel's parameters begin in constant memory, or zero if the section does not say.
static uint64_t find_parameter_base(struct bytes kernel_info)
{
    enum { BASE_AT = 4 };
    uint64_t base = 0;

    struct cursor info = {.bytes = kernel_info};
    while (cursor_left(&info)) {
        struct cubin_attribute attribute = take_attribute(&info);
        if (attribute.kind == ATTRIBUTE_PARAMETER_BANK)
            base = cursor_number_at(&attribute.value, BASE_AT, 2);
    }
    return base;
}

// Where the fields of a parameter's attribute lie.
enum { INDEX_AT = 4, OFFSET_AT = 6, SIZE_AT = 8 };

size_t cubin_parameter_at(struct bytes kernel_info, uint64_t address)
{
    uint64_t base = find_parameter_base(kernel_info);
    if (!base)
        return SIZE_MAX;

    struct cursor info = {.bytes = kernel_info};
    while (cursor_left(&info)) {
        struct cubin_attribute attribute = take_attribute(&info);
        bool is_parameter = attribute.kind == ATTRIBUTE_PARAMETER || attribute.kind == ATTRIBUTE_LARGE_PARAMETER;
        if (is_parameter && base + cursor_number_at(&attribute.value, OFFSET_AT, 2) == address)
            return cursor_number_at(&attribute.value, INDEX_AT, 2);
    }
    return SIZE_MAX;
}

void cubin_list_parameters(struct bytes kernel_info, cubin_parameter_list *parameters)
{
    enum { SMALL_SIZE_SHIFT = 18 };
    struct cursor info = {.bytes = kernel_info};
    while (cursor_left(&info)) {
        struct cubin_attribute attribute = take_attribute(&info);
        struct cubin_parameter parameter = {(uint32_t)cursor_number_at(&attribute.value, OFFSET_AT, 2)};
        if (attribute.kind == ATTRIBUTE_PARAMETER)
            parameter.size = (uint32_t)cursor_number_at(&attribute.value, SIZE_AT, 4) >> SMALL_SIZE_SHIFT;
        else if (attribute.kind == ATTRIBUTE_LARGE_PARAMETER)
            parameter.size = (uint32_t)cursor_number_at(&attribute.value, SIZE_AT, 2);
        else
            continue;

        size_t index = cursor_number_at(&attribute.value, INDEX_AT, 2);
        while (parameters->count <= index)
            VEC_PUSH(*parameters, {0});
        parameters->items[index] = parameter;
    }

    for (size_t i = 0; i < parameters->count; i++)
        if (!parameters->items[i].size)
            parameters->count = 0;
}

bool cubin_has_code(Elf *cubin)
{
    for (Elf_Scn *section = elf_nextscn(cubin, NULL); section; section = elf_nextscn(cubin, section)) {
        const char *name = elf_section_name(cubin, section);
        if (starts_with(name, ".text.") || starts_with(name, ".nv.global"))
            return true;
    }
    return false;
}

// Turns "12.4" into 124.
static unsigned parse_release(const char *text)
{
    char *rest;
    unsigned long major = strtoul(text, &rest, 10);
    if (*rest != '.')
        return 0;
    return (unsigned)(major * 10 + strtoul(rest + 1, NULL, 10));
}

unsigned cubin_toolkit(Elf *cubin)
{
    static const char mark[] = "release ";
    struct cursor note = {.bytes = elf_section_bytes(elf_find_section(cubin, ".note.nv.tkinfo"))};
    while (cursor_left(&note)) {
        const char *release = strstr(cursor_string(&note), mark);
        if (release)
            return parse_release(release + strlen(mark));
    }

    // Older toolkits write no note, and put their version in the place of ELF's own.
    enum { FIRST_TOOLKIT = 30 };
    GElf_Ehdr header;
    if (gelf_getehdr(cubin, &header) && header.e_version >= FIRST_TOOLKIT)
        return header.e_version;
    return 0;
}
