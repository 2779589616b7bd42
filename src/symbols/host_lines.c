#include "symbols/host_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "symbols/debug_files.h"
#include "symbols/host.h"
#include "symbols/symbols.h"

struct host_lines {
    pid_t pid;
    Dwfl *files;
};

struct host_lines *host_lines_create(pid_t pid)
{
    struct host_lines *lines = NEW(struct host_lines);
    lines->pid = pid;
    return lines;
}

void host_lines_destroy(struct host_lines *lines)
{
    if (lines)
        dwfl_end(lines->files);
    free(lines);
}

void host_lines_remember(struct host_lines *lines, const uint64_t *addresses, size_t count)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    bool known = lines->files;
    for (size_t i = 0; known && i < count && addresses[i]; i++)
        known = dwfl_addrmodule(lines->files, addresses[i] - 1);
    Dwfl *fresh = known ? NULL : dwfl_begin(&callbacks);
    if (fresh && dwfl_linux_proc_report(fresh, lines->pid) == 0 && dwfl_report_end(fresh, NULL, NULL) == 0 &&
        dwfl_addrmodule(fresh, addresses[0] - 1)) {
        dwfl_end(lines->files);
        lines->files = fresh;
    } else {
        dwfl_end(fresh);
    }
}

typedef VEC(struct host_line) line_list;

static const char *whole_path(struct arena *arena, Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = file && *file != '/' ? dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) : NULL;
    return file ? arena_format(arena, "%s%s%s", folder ? folder : "", folder ? "/" : "", file) : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

// Gives the place of the outermost of the calls that were inlined here.
static struct host_line add_inlined_frames(Dwarf_Die *unit, Dwarf_Addr address, struct host_line frame,
                                           struct arena *arena, line_list *frames)
{
    AUTO_FREE Dwarf_Die *innermost = NULL;
    AUTO_FREE Dwarf_Die *scopes = NULL;
    Dwarf_Files *files;
    int count = dwarf_getscopes(unit, address, &innermost) > 0 && dwarf_getsrcfiles(unit, &files, NULL) == 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        const char *name = dwarf_diename(&scopes[i]);
        VEC_PUSH(*frames, {frame.file, name ? arena_format(arena, "%s", name) : NULL, frame.line});
        frame.file = whole_path(arena, unit, dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL));
        frame.line = (unsigned)number_of(&scopes[i], DW_AT_call_line);
    }
    return frame;
}

static void add_frames(Dwfl *files, uint64_t address, struct arena *arena, line_list *frames)
{
    Dwfl_Module *module = dwfl_addrmodule(files, address);
    const char *symbol = module ? dwfl_module_addrname(module, address) : NULL;
    AUTO_FREE char *function = symbol ? demangle_briefly(symbol) : NULL;
    struct host_line frame = {.function = function ? arena_format(arena, "%s", function) : NULL};
    Dwarf_Addr bias;
    Dwarf_Die *unit = module ? dwfl_module_addrdie(module, address, &bias) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame.file = whole_path(arena, unit, dwarf_linesrc(line, NULL, NULL));
        frame.line = (unsigned)number;
        frame = add_inlined_frames(unit, address - bias, frame, arena, frames);
    }
    VEC_PUSH(*frames, frame);
}

// Whether a function is the one that nvcc makes under a kernel's own name, to call its stub.
static bool is_kernel_of(const char *stub, const char *function)
{
    AUTO_TEXT struct text mangled = {0};
    size_t length = strcspn(function, "<");
    const char *name = memrchr(function, ':', length);
    name = name ? name + 1 : function;
    length -= (size_t)(name - function);
    text_format(&mangled, "%zu%.*s", length, (int)length, name);
    return strstr(stub, mangled.bytes) || (!strncmp(stub, name, length) && strchr("<", stub[length]));
}

// nvcc's wrappers around a launch claim the kernel's own lines.
static size_t skip_launch_stubs(const line_list *frames)
{
    static const char mark[] = "__device_stub_";
    size_t first = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const char *stub = frames->items[i].function ? strstr(frames->items[i].function, mark) : NULL;
        const char *caller = i + 1 < frames->count ? frames->items[i + 1].function : NULL;
        if (stub)
            first = i + 1 + (caller && is_kernel_of(stub + strlen(mark), caller));
    }
    return first;
}

size_t host_lines_find(struct host_lines *lines, const uint64_t *addresses, size_t count, struct arena *arena,
                       struct host_line *results)
{
    line_list frames = {0};
    size_t found = 0;
    if (!addresses || !addresses[0])
        return 0;
    host_lines_remember(lines, addresses, count);
    for (size_t i = 0; lines->files && i < count && addresses[i]; i++)
        add_frames(lines->files, addresses[i] - 1, arena, &frames);
    for (size_t i = skip_launch_stubs(&frames); i < frames.count && found < count; i++)
        if (frames.items[i].file && !is_system_source(frames.items[i].file))
            results[found++] = frames.items[i];
    VEC_FREE(frames);
    return found;
}
