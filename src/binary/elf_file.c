#include "binary/elf_file.h"

#include "base/text.h"

Elf *elf_open_bytes(void *bytes, size_t size)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(bytes, size);
    if (elf && gelf_getclass(elf) == ELFCLASS64)
        return elf;
    elf_end(elf);
    return NULL;
}

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(section, &header))
        return "";

    const char *name = elf_strptr(elf, names, header.sh_name);
    return name ? name : "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (string_equal(elf_section_name(elf, section), name))
            return section;
    return NULL;
}

struct bytes elf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return (struct bytes){0};
    return (struct bytes){data->d_buf, data->d_size};
}

const char *elf_symbol(Elf *elf, size_t index, GElf_Sym *symbol)
{
    Elf_Scn *table = elf_find_section(elf, ".symtab");
    GElf_Shdr header;
    if (!table || !gelf_getshdr(table, &header))
        return NULL;

    if (index > INT32_MAX || !gelf_getsym(elf_getdata(table, NULL), (int)index, symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol->st_name);
}

struct bytes elf_linked_strings(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return (struct bytes){0};
    return elf_section_bytes(elf_getscn(elf, header.sh_link));
}

const char *elf_string(struct bytes strings, uint64_t offset)
{
    struct cursor cursor = {.bytes = strings};
    cursor_seek(&cursor, offset);
    return cursor_string(&cursor);
}

struct symbol_walk elf_walk_symbols(Elf *elf, const char *table)
{
    Elf_Scn *section = elf_find_section(elf, table);
    return (struct symbol_walk){{.bytes = elf_section_bytes(section)}, elf_linked_strings(elf, section)};
}

const char *elf_next_symbol(struct symbol_walk *walk, Elf64_Sym *symbol)
{
    struct bytes bytes = cursor_slice(&walk->symbols, sizeof *symbol);
    if (!bytes.size)
        return NULL;
    memcpy(symbol, bytes.data, sizeof *symbol);
    return elf_string(walk->names, symbol->st_name);
}

// ELF reserves section 0. The sections' names go in section 1, and the caller's sections follow.
enum { NAMES_SECTION = 1, FIRST_OWN_SECTION = 2, SECTION_ALIGNMENT = 8 };

static Elf64_Ehdr file_header(size_t section_count)
{
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (Elf64_Half)section_count,
        .e_shstrndx = NAMES_SECTION,
    };
}

void *elf_build(const struct named_bytes *sections, size_t count, size_t *size)
{
    // The image holds the file's header, the sections' headers, their names and their data, in that order.
    size_t names_size = 1;
    size_t data_size = 0;
    for (size_t i = 0; i < count; i++) {
        names_size += strlen(sections[i].name) + 1;
        data_size += align_up(sections[i].bytes.size, SECTION_ALIGNMENT);
    }

    size_t names_at = sizeof(Elf64_Ehdr) + (FIRST_OWN_SECTION + count) * sizeof(Elf64_Shdr);
    size_t data_at = align_up(names_at + names_size, SECTION_ALIGNMENT);
    *size = data_at + data_size;
    uint8_t *image = allocate(*size);

    *(Elf64_Ehdr *)image = file_header(FIRST_OWN_SECTION + count);
    Elf64_Shdr *headers = (Elf64_Shdr *)(image + sizeof(Elf64_Ehdr));
    headers[NAMES_SECTION] = (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = names_size};

    size_t name_offset = 1;
    for (size_t i = 0; i < count; i++) {
        struct bytes bytes = sections[i].bytes;
        headers[FIRST_OWN_SECTION + i] = (Elf64_Shdr){
            .sh_name = (Elf64_Word)name_offset, .sh_type = SHT_PROGBITS, .sh_offset = data_at, .sh_size = bytes.size};

        size_t name_size = strlen(sections[i].name) + 1;
        memcpy(image + names_at + name_offset, sections[i].name, name_size);
        name_offset += name_size;

        if (bytes.size)
            memcpy(image + data_at, bytes.data, bytes.size);
        data_at += align_up(bytes.size, SECTION_ALIGNMENT);
    }
    return image;
}
