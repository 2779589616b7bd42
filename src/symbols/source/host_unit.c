// Reads one compilation unit of a binary, without its functions and classes.
#include "symbols/source/host_unit.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "symbols/entries.h"

struct host_unit_reader {
    struct host_unit *unit;
    Elf *elf;
    struct arena *arena;
};

// The host's compiler is given a file that nvcc makes, such as tmpxft_1234-6_kernel.cudafe1.cpp for kernel.cu.
static bool is_made_from(Dwarf_Die *unit, const char *main_file)
{
    Dwarf_Files *files;
    size_t count = 0;
    if (dwarf_getsrcfiles(unit, &files, &count) != 0)
        return false;

    const char *name = base_name(main_file);
    const char *dot = strrchr(name, '.');
    AUTO_TEXT struct text stub = {0};
    text_format(&stub, "%.*s.cudafe1.stub.c", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);

    bool has_source = false, has_stub = false;
    for (size_t i = 0; i < count; i++) {
        const char *path = dwarf_filesrc(files, i, NULL, NULL);
        has_source |= path && string_equal(base_name(path), name);
        has_stub |= path && ends_with(path, stub.bytes);
    }
    return has_source && has_stub;
}

static bool find_unit(Dwarf *dwarf, const char *main_file, Dwarf_Die *found)
{
    unsigned count = 0;
    Dwarf_Die each;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &each, NULL) == 0;) {
        if (is_made_from(&each, main_file)) {
            *found = each;
            count++;
        }
    }
    return count == 1;
}

static const char *whole_path(const struct host_unit_reader *reader, const char *path)
{
    const char *folder = reader->unit->folder;
    return *path == '/' || !folder ? arena_format(reader->arena, "%s", path)
                                   : arena_format(reader->arena, "%s/%s", folder, path);
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

// g++ begins its producer with "GNU C++17".
static const char *standard_of(const char *producer)
{
    static const char *const standards[][2] = {
        {"GNU C++11 ", "201103L"}, {"GNU C++14 ", "201402L"}, {"GNU C++17 ", "201703L"}, {"GNU C++20 ", "202002L"}};
    for (size_t i = 0; producer && i < COUNT_OF(standards); i++)
        if (starts_with(producer, standards[i][0]))
            return standards[i][1];
    return NULL;
}

// Constants

// Null unless the variable is a number.
static const struct type *number_type(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    uint64_t encoding;
    if (!dwarf_formref_die(dwarf_attr(variable, DW_AT_type, &attribute), &type) || dwarf_peel_type(&type, &type) != 0 ||
        dwarf_tag(&type) != DW_TAG_base_type || !entry_number(&type, DW_AT_encoding, &encoding))
        return NULL;

    static const char *const names[] = {"bool",          "float", "double",         "signed char",
                                        "unsigned char", "short", "unsigned short", "int",
                                        "unsigned int",  "long",  "unsigned long"};
    bool is_unsigned = encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_boolean;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct type *each = type_builtin(names[i]);
        if ((each->kind == TYPE_BOOL) == (encoding == DW_ATE_boolean) &&
            (each->kind == TYPE_FLOAT) == (encoding == DW_ATE_float) && each->is_signed != is_unsigned &&
            (int)each->size == dwarf_bytesize(&type))
            return each;
    }
    return NULL;
}

// A variable that is initialized as the program starts is in a section that can be written.
static bool read_unchanging(Elf *elf, uint64_t address, size_t size, uint64_t *bits)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_flags & (SHF_ALLOC | SHF_WRITE)) != SHF_ALLOC ||
            address < header.sh_addr)
            continue;

        const Elf_Data *data = elf_getdata(section, NULL);
        uint64_t offset = address - header.sh_addr;
        if (data && data->d_buf && offset < data->d_size && size <= data->d_size - offset) {
            memcpy(bits, (const char *)data->d_buf + offset, size);
            return true;
        }
    }
    return false;
}

static bool read_value(Elf *elf, Dwarf_Die *variable, size_t size, uint64_t *bits)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    struct dwarf_expression location;
    if (dwarf_attr(variable, DW_AT_location, &attribute))
        return read_single_location(&attribute, &location) && location.count == 1 &&
               location.operations->atom == DW_OP_addr && read_unchanging(elf, location.operations->number, size, bits);

    if (!dwarf_attr(variable, DW_AT_const_value, &attribute))
        return false;
    if (dwarf_formblock(&attribute, &block) != 0)
        return dwarf_formudata(&attribute, bits) == 0;
    if (block.length == size)
        memcpy(bits, block.data, size);
    return block.length == size;
}

static void add_declaration(const struct host_unit_reader *reader, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry), *path = dwarf_decl_file(entry);
    int line;
    if (!name || !path || dwarf_decl_line(entry, &line) != 0)
        return;

    struct host_declaration declaration = {arena_format(reader->arena, "%s", name), whole_path(reader, path),
                                           (unsigned)line};
    const struct type *type = dwarf_tag(entry) == DW_TAG_variable ? number_type(entry) : NULL;
    if (type && read_value(reader->elf, entry, type->size, &declaration.bits))
        declaration.type = type;
    VEC_PUSH(reader->unit->declarations, declaration);
}

static void add_declarations(const struct host_unit_reader *reader, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_typedef || tag == DW_TAG_variable)
            add_declaration(reader, &child);
        else if (tag == DW_TAG_namespace && depth < DEEPEST_ENTRY)
            add_declarations(reader, &child, depth + 1);
    }
}

static void read_unit_entry(const struct host_unit_reader *reader, Dwarf_Die *entry)
{
    struct host_unit *unit = reader->unit;
    const char *folder = text_attribute(entry, DW_AT_comp_dir);
    unit->folder = folder ? arena_format(reader->arena, "%s", folder) : NULL;
    unit->standard = standard_of(text_attribute(entry, DW_AT_producer));

    Dwarf_Files *files;
    size_t count = 0;
    for (size_t i = 0; dwarf_getsrcfiles(entry, &files, &count) == 0 && i < count; i++)
        if (dwarf_filesrc(files, i, NULL, NULL))
            VEC_PUSH(unit->files, whole_path(reader, dwarf_filesrc(files, i, NULL, NULL)));
    add_declarations(reader, entry, 0);
}

void host_unit_read(struct host_unit *unit, const char *binary, const char *main_file, struct arena *arena)
{
    int file = open(binary, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;

    Dwarf *dwarf = dwarf_begin(file, DWARF_C_READ);
    Dwarf_Die entry;
    if (dwarf && find_unit(dwarf, main_file, &entry))
        read_unit_entry(&(struct host_unit_reader){unit, dwarf_getelf(dwarf), arena}, &entry);
    dwarf_end(dwarf);
    close(file);
}

void host_unit_release(struct host_unit *unit)
{
    VEC_FREE(unit->files);
    VEC_FREE(unit->declarations);
}
