#include "dump/sections.h"

#include <elf.h>

#include "dump/core_dump.h"

// A thread has up to four sections, so a full H200 has about a million.
enum { SECTION_INDEX_BITS = 24, MOST_SECTIONS = 1 << SECTION_INDEX_BITS, SMALLEST_ROW = 8 };

static struct error *cut_short(struct bytes file)
{
    return error_new(
        "it is cut short, at %zu bytes. The disk may have been full, or the program ended while the driver "
        "was writing it",
        file.size);
}

static struct error *read_file_header(struct bytes file, Elf64_Ehdr *header)
{
    if (!bytes_start_with(file, ELFMAG))
        return error_new("it is not an ELF file, as the dumps that the driver writes are");
    if (file.size < sizeof *header)
        return cut_short(file);

    memcpy(header, file.data, sizeof *header);
    if (header->e_type == ET_CORE && header->e_machine != EM_CUDA)
        return error_new("it is a core dump of host code, which gdb opens. The driver writes the GPU's own if "
                         "CUDA_ENABLE_COREDUMP_ON_EXCEPTION is 1");
    if (!is_core_dump(file))
        return error_new("it is %s",
                         header->e_machine == EM_CUDA ? "a cubin" : "a program, a library or an object file");

    // The sections' headers are written last.
    if (!header->e_shoff)
        return cut_short(file);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_shentsize != sizeof(Elf64_Shdr))
        return error_new("its ELF header is damaged");
    return NULL;
}

static Elf64_Shdr take_section_header(struct cursor *headers)
{
    Elf64_Shdr header = {0};
    struct bytes bytes = cursor_slice(headers, sizeof header);
    if (bytes.size)
        memcpy(&header, bytes.data, sizeof header);
    return header;
}

static uint64_t key_of(uint32_t table, uint32_t row, enum dump_section_kind kind)
{
    return ((uint64_t)row << SECTION_INDEX_BITS | table) * DUMP_KIND_LIMIT + kind;
}

static struct error *add_section(struct dump_sections *sections, struct bytes file, Elf64_Shdr header, bool has_names)
{
    struct cursor cursor = {.bytes = file};
    cursor_seek(&cursor, header.sh_offset);
    struct dump_section section = {.index = (uint32_t)sections->all.count,
                                   .address = header.sh_addr,
                                   .bytes = cursor_slice(&cursor, header.sh_size),
                                   .row_size = header.sh_entsize};
    if (cursor.overrun)
        return cut_short(file);

    if (header.sh_type - SHT_LOUSER < DUMP_KIND_LIMIT)
        section.kind = header.sh_type - SHT_LOUSER;
    if (header.sh_type == SHT_STRTAB && !has_names)
        sections->strings = section.bytes;
    VEC_PUSH(sections->all, section);

    if (header.sh_link < MOST_SECTIONS)
        number_map_put(&sections->by_parent, key_of(header.sh_link, header.sh_info, section.kind),
                       (void *)(uintptr_t)section.index);
    return NULL;
}

struct error *dump_sections_read(struct bytes file, struct dump_sections *sections)
{
    Elf64_Ehdr header;
    TRY(read_file_header(file, &header));

    // Numbers that are too large for the file's header are in the first section's.
    struct cursor headers = {.bytes = file};
    cursor_seek(&headers, header.e_shoff);
    Elf64_Shdr first = take_section_header(&headers);
    uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    uint64_t names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (count > MOST_SECTIONS)
        return error_new("it has %lu sections, and the limit is %d", count, MOST_SECTIONS);

    uint64_t total_size = 0;
    VEC_PUSH(sections->all, {0});
    for (uint64_t i = 1; i < count && !headers.overrun; i++) {
        TRY(add_section(sections, file, take_section_header(&headers), i == names));

        // This keeps the work of reading the tables in proportion to the file.
        total_size += VEC_LAST(sections->all).bytes.size;
        if (total_size > file.size)
            return error_new("it is damaged: its sections overlap");
    }
    return headers.overrun ? cut_short(file) : NULL;
}

void dump_sections_release(struct dump_sections *sections)
{
    VEC_FREE(sections->all);
    number_map_release(&sections->by_parent);
}

size_t dump_row_count(struct dump_section table)
{
    return table.row_size < SMALLEST_ROW ? 0 : table.bytes.size / table.row_size;
}

struct dump_row dump_row_of(struct dump_section table, size_t number)
{
    struct cursor cursor = {.bytes = table.bytes};
    cursor_seek(&cursor, number * table.row_size);
    return (struct dump_row){table.index, (uint32_t)number, cursor_slice(&cursor, table.row_size)};
}

struct dump_section dump_child(const struct dump_sections *sections, struct dump_row parent,
                               enum dump_section_kind kind)
{
    size_t index = (uintptr_t)number_map_get(&sections->by_parent, key_of(parent.table, parent.number, kind));
    return sections->all.items[index];
}

uint32_t dump_word(struct dump_row row, size_t offset)
{
    return (uint32_t)cursor_number_at(&(struct cursor){.bytes = row.bytes}, offset, sizeof(uint32_t));
}

uint64_t dump_long(struct dump_row row, size_t offset)
{
    return cursor_number_at(&(struct cursor){.bytes = row.bytes}, offset, sizeof(uint64_t));
}
