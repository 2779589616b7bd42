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
    const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header)
                           ? elf_strptr(elf, names, header.sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name)
{
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) && !string_equal(elf_section_name(elf, section), name))
        continue;
    return section;
}

struct bytes elf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

const char *elf_symbol(Elf *elf, size_t index, GElf_Sym *symbol)
{
    Elf_Scn *table = elf_find_section(elf, ".symtab");
    GElf_Shdr header;
    if (!table || !gelf_getshdr(table, &header) || index > INT32_MAX ||
        !gelf_getsym(elf_getdata(table, NULL), (int)index, symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol->st_name);
}

struct bytes elf_linked_strings(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    return elf_section_bytes(section && gelf_getshdr(section, &header) ? elf_getscn(elf, header.sh_link) : NULL);
}

const char *elf_string(struct bytes strings, uint64_t offset)
{
    struct cursor cursor = {.bytes = strings};
    cursor_slice(&cursor, offset);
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

void *elf_build(const struct named_bytes *sections, size_t count, size_t *size)
{
    size_t names_at = sizeof(Elf64_Ehdr) + (count + 2) * sizeof(Elf64_Shdr), names_size = 1;
    for (size_t i = 0; i < count; i++)
        names_size += strlen(sections[i].name) + 1;
    size_t data_at = *size = align_up(names_at + names_size, 8);
    for (size_t i = 0; i < count; i++)
        *size += align_up(sections[i].bytes.size, 8);
    uint8_t *image = allocate(*size);
    *(Elf64_Ehdr *)image =
        (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                     .e_type = ET_EXEC,
                     .e_machine = EM_X86_64,
                     .e_version = EV_CURRENT,
                     .e_shoff = sizeof(Elf64_Ehdr),
                     .e_ehsize = sizeof(Elf64_Ehdr),
                     .e_shentsize = sizeof(Elf64_Shdr),
                     .e_shnum = (Elf64_Half)(count + 2),
                     .e_shstrndx = 1};
    Elf64_Shdr *headers = (Elf64_Shdr *)(image + sizeof(Elf64_Ehdr));
    headers[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = names_size};
    for (size_t i = 0, name = 1; i < count; i++) {
        struct bytes bytes = sections[i].bytes;
        headers[i + 2] = (Elf64_Shdr){
            .sh_name = (Elf64_Word)name, .sh_type = SHT_PROGBITS, .sh_offset = data_at, .sh_size = bytes.size};
        memcpy(image + names_at + name, sections[i].name, strlen(sections[i].name) + 1);
        name += strlen(sections[i].name) + 1;
        if (bytes.size)
            memcpy(image + data_at, bytes.data, bytes.size);
        data_at += align_up(bytes.size, 8);
    }
    return image;
}
