// Opens the DWARF of a process's binaries, and keeps it.
#include "symbols/host_types.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/host_index.h"

struct known_binary {
    struct stat status;
    struct symbols *symbols; // Null if it has no DWARF.
};

static VEC(struct known_binary) known_binaries;

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static struct symbols *open_binary(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;

    // libdw maps the whole file, and needs the descriptor no longer.
    Dwarf *dwarf = dwarf_begin(file, DWARF_C_READ);
    if (dwarf)
        elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
    close(file);
    if (!dwarf)
        return NULL;

    struct symbols *symbols = symbols_create(NEW(struct ptx_module));
    symbols->is_open = true;
    symbols->dwarf = dwarf;
    symbols->host = NEW(struct host_index);
    return symbols;
}

struct symbols *host_symbols_of_binary(const char *path)
{
    struct known_binary binary;
    if (stat(path, &binary.status) != 0)
        return NULL;

    VEC_EACH(known, known_binaries)
        if (is_same_version(&known->status, &binary.status))
            return known->symbols;

    binary.symbols = open_binary(path);
    VEC_PUSH(known_binaries, binary);
    return binary.symbols;
}

struct host_scope host_scope_at(struct host_lines *lines, uint64_t address)
{
    const char *path = host_file_at(lines, &address);
    return path ? (struct host_scope){host_symbols_of_binary(path), address} : (struct host_scope){0};
}

const struct type *host_find_type(struct host_scope scope, const char *name)
{
    Dwarf_Die entry;
    if (!scope.symbols || !host_find_type_entry(scope.symbols, name, scope.address, &entry))
        return NULL;
    return type_at_offset(scope.symbols, dwarf_dieoffset(&entry));
}

// A class declares all its member functions. One that is used also has a definition, which refers to the declaration.
static bool is_defined(Dwarf_Die *declaration)
{
    Dwarf_Die unit, child, declared;
    if (!dwarf_diecu(declaration, &unit, NULL, NULL))
        return false;

    EACH_CHILD(child, &unit) {
        Dwarf_Attribute attribute;
        bool defines = dwarf_formref_die(dwarf_attr(&child, DW_AT_specification, &attribute), &declared);
        if (defines && dwarf_dieoffset(&declared) == dwarf_dieoffset(declaration))
            return true;
    }
    return false;
}

static bool uses_function(const struct type *type, const char *name, unsigned depth)
{
    Dwarf_Die entry, child;
    struct symbols *symbols = type->kind == TYPE_STRUCT ? type->aggregate->symbols : NULL;
    if (!symbols || depth == DEEPEST_ENTRY || !find_entry(symbols, type->aggregate->entry, &entry))
        return false;

    EACH_CHILD(child, &entry) {
        const char *own_name = dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;
        bool is_named = own_name && starts_with(own_name, name) && strchr("<", own_name[strlen(name)]);
        if (is_named && is_defined(&child))
            return true;
        if (dwarf_tag(&child) == DW_TAG_inheritance && uses_function(type_of_entry(symbols, &child), name, depth + 1))
            return true;
    }
    return false;
}

bool host_class_uses_function(const struct type *type, const char *name)
{
    return uses_function(type, name, 0);
}
