#include "doctor/host_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/elf_file.h"
#include "doctor/search.h"
#include "symbols/debug_files.h"

enum { FURTHEST_MOVE = 100 }; // In lines. Finding the function of a row is slow.

static const char *name_of(Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    return name ? name : "";
}

// A kernel has a host function of its own name and lines, which calls "__device_stub_" and the mangled name.
static bool is_launcher(Dwarf_Die *unit, const char *name)
{
    AUTO_TEXT struct text mangled = {0};
    int length = (int)strcspn(name, "<");
    text_format(&mangled, "%d%.*s", length, length, name);
    Dwarf_Die other;
    for (int end = dwarf_child(unit, &other); !end; end = dwarf_siblingof(&other, &other))
        if (starts_with(name_of(&other), "__device_stub_") && strstr(name_of(&other), mangled.bytes))
            return true;
    return strstr(name, "__device_stub_");
}

// A __device__ function may have one too, which only exits with the value of a variable named "___".
static bool is_placeholder(Dwarf_Die *function)
{
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
        if (string_equal(name_of(&child), "___"))
            return true;
    return false;
}

// Whether the row's code is the user's, and in a function that had begun by the line that was asked for.
static bool serves(Dwarf_Die *unit, Dwarf_Line *row, bool is_exact, unsigned asked)
{
    Dwarf_Addr address = 0;
    AUTO_FREE Dwarf_Die *scopes = NULL;
    dwarf_lineaddr(row, &address);
    for (int i = 0, count = dwarf_getscopes(unit, address, &scopes); i < count; i++) {
        int tag = dwarf_tag(&scopes[i]), declared = 0;
        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        bool has_begun = dwarf_decl_line(&scopes[i], &declared) == 0 && (unsigned)declared <= asked;
        return (is_exact || has_begun) && !is_placeholder(&scopes[i]) && !is_launcher(unit, name_of(&scopes[i]));
    }
    return is_exact; // libdw does not find lambdas and the methods of local classes.
}

static void search_unit(Dwarf_Die *unit, const char *file, unsigned asked, struct host_answer *answer)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    const char *last_path = NULL;
    bool matches = false;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        const char *path = dwarf_linesrc(row, NULL, NULL);
        if (path != last_path) // The table's own paths may be relative to a folder that the user names.
            matches = file_matches(file, path) || (path && path[0] != '/' && file_matches(path, file));
        last_path = path;
        answer->knows_file |= matches;
        int number = 0;
        bool ends = false;
        dwarf_lineno(row, &number);
        dwarf_lineendsequence(row, &ends);
        unsigned line = (unsigned)number;
        if (answer->visit && matches && !ends && line >= asked && line <= answer->last &&
            serves(unit, row, true, asked))
            answer->visit(answer->context, line);
        if (matches && !ends && line >= asked && line - asked <= FURTHEST_MOVE &&
            (!answer->line || line < answer->line) && serves(unit, row, line == asked, asked))
            answer->line = line;
    }
}

// libdwfl relocates an object's debug information, but reads only files, which an archive's member is not.
static int open_for_libdwfl(const struct executable *binary, bool is_object)
{
    if (!is_object)
        return open(binary->path, O_RDONLY | O_CLOEXEC);
    int copy = memfd_create("object", MFD_CLOEXEC);
    if (copy < 0 || write(copy, binary->file.data, binary->file.size) == (ssize_t)binary->file.size)
        return copy;
    close(copy);
    return -1;
}

// A quick way to rule a file out, since reading every line table of a large program takes seconds.
static bool may_mention(Elf *elf, const char *name)
{
    const char *const sections[] = {".debug_line", ".debug_line_str"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        Elf_Scn *section = elf_find_section(elf, sections[i]);
        struct bytes bytes = elf_section_bytes(section);
        GElf_Shdr header;
        if (bytes.size && gelf_getshdr(section, &header) &&
            (header.sh_flags & SHF_COMPRESSED || memmem(bytes.data, bytes.size, name, strlen(name) + 1)))
            return true;
    }
    return false;
}

void host_lines_search(const struct executable *binary, const char *file, unsigned line, struct host_answer *answer)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Elf *elf = elf_open_bytes((void *)binary->file.data, binary->file.size);
    GElf_Ehdr header;
    bool is_host = gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64;
    answer->has_lines |= is_host && elf_find_section(elf, ".debug_line");
    int descriptor =
        is_host && may_mention(elf, base_name(file)) ? open_for_libdwfl(binary, header.e_type == ET_REL) : -1;
    elf_end(elf);
    if (descriptor < 0)
        return;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_offline(session, "", "", descriptor);
    if (!module) // Otherwise it is libdwfl's to close.
        close(descriptor);
    Dwarf_Addr bias;
    Dwarf *dwarf = module && dwfl_report_end(session, NULL, NULL) == 0 ? dwfl_module_getdwarf(module, &bias) : NULL;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        search_unit(&unit, file, line, answer);
    dwfl_end(session);
}
