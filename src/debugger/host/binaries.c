// Lists a process's binaries, and looks for functions and lines in them.
#include "debugger/host/binaries.h"

#include "binary/elf_file.h"
#include "debugger/state.h"
#include "doctor/host_search.h"
#include "symbols/host.h"
#include "symbols/names.h"

void host_forget_binaries(struct debugger *debugger)
{
    VEC_EACH(binary, debugger->host.binaries)
        executable_close(binary);
    VEC_FREE(debugger->host.binaries);

    VEC_EACH(breakpoint, debugger->breakpoints) {
        (*breakpoint)->host.binaries_searched = 0;
        (*breakpoint)->host.is_in_process = false;
    }
}

static bool is_listed(const struct debugger *debugger, const char *path)
{
    VEC_EACH(binary, debugger->host.binaries)
        if (string_equal(binary->path, path))
            return true;
    return false;
}

void host_list_binaries(struct debugger *debugger, pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    size_t count;
    const struct host_mapping *mappings = host_mappings(pid, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = mappings[i].code_file;
        if (!path || is_listed(debugger, path))
            continue;

        struct executable binary;
        struct error *error = executable_map(path, &binary);
        if (!error)
            VEC_PUSH(debugger->host.binaries, binary);
        error_free(error);
    }
}

static bool is_warpsteps(const struct executable *binary)
{
    return starts_with(base_name(binary->path), "libwarpstep-");
}

bool is_other_binary(const struct debugger *debugger, const struct executable *binary)
{
    return binary->status.st_ino != debugger->executable.status.st_ino && !is_warpsteps(binary);
}

static Elf *open_elf(const struct executable *binary)
{
    return elf_open_bytes((void *)binary->file.data, binary->file.size);
}

static bool uses_cuda(const struct executable *binary)
{
    Elf *elf = open_elf(binary);
    if (!elf)
        return false;

    struct bytes names = elf_section_bytes(elf_find_section(elf, ".dynstr"));
    bool links_to_cuda = names.size && memmem(names.data, names.size, "libcuda", strlen("libcuda"));
    bool has_device_code = elf_find_section(elf, ".nvFatBinSegment") != NULL;
    elf_end(elf);
    return links_to_cuda || has_device_code;
}

bool host_binaries_use_cuda(const struct debugger *debugger)
{
    VEC_EACH(binary, debugger->host.binaries)
        if (!is_warpsteps(binary) && uses_cuda(binary))
            return true;
    return false;
}

// Python

// Gives null unless the process, or before there is one the program, is an interpreter.
static const char *find_interpreter(const struct debugger *debugger, struct arena *arena)
{
    pid_t pid = debugger->host.pid;
    AUTO_FREE char *path =
        realpath(pid ? arena_format(arena, "/proc/%d/exe", (int)pid) : debugger->executable.path, NULL);
    return path && starts_with(base_name(path), "python") ? arena_format(arena, "%s", path) : NULL;
}

bool host_runs_python(const struct debugger *debugger)
{
    AUTO_ARENA struct arena arena = {0};
    return find_interpreter(debugger, &arena) != NULL;
}

bool is_installed_with_python(const struct debugger *debugger, const struct executable *binary)
{
    AUTO_ARENA struct arena arena = {0};
    const char *interpreter = find_interpreter(debugger, &arena);
    AUTO_FREE char *path = interpreter ? realpath(binary->path, NULL) : NULL;
    if (!path || is_warpsteps(binary))
        return false;

    // An interpreter is PREFIX/bin/python3, and its environment's libraries are in PREFIX/lib.
    const char *bin = strstr(interpreter, "/bin/python");
    const char *libraries = arena_format(&arena, "%.*s/lib", bin ? (int)(bin - interpreter) : 0, interpreter);
    return string_equal(path, interpreter) || starts_with(path, libraries) || starts_with(path, "/usr/lib") ||
           starts_with(path, "/lib") || strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

// Functions and lines

// A kernel has a host function of its own name, which calls a stub. The stub's name holds the kernel's mangled one.
static bool is_stub_of_kernel(const char *symbol, const char *kernel)
{
    static const char prefix[] = "__device_stub_";
    if (!strstr(symbol, prefix))
        return false;

    AUTO_FREE char *demangled = demangle_briefly(symbol);
    const char *stub = strstr(demangled, prefix);
    return stub && name_matches(kernel, stub + strlen(prefix));
}

struct function_search {
    const char *name;
    bool is_defined;
    bool is_kernel;
};

static void search_symbol_table(Elf *elf, const char *table, struct function_search *search)
{
    struct symbol_walk walk = elf_walk_symbols(elf, table);
    for (;;) {
        Elf64_Sym symbol;
        const char *candidate = elf_next_symbol(&walk, &symbol);
        if (!candidate)
            return;

        int type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (!search->is_defined)
            search->is_defined = name_matches(search->name, candidate);
        if (is_stub_of_kernel(candidate, search->name))
            search->is_kernel = true;
    }
}

bool binary_defines_host_function(const struct executable *binary, const char *name)
{
    // Of the functions in warpstep's own libraries, the user knows only CUDA's.
    if (is_warpsteps(binary) && !starts_with(name, "cu"))
        return false;
    Elf *elf = open_elf(binary);
    if (!elf)
        return false;

    struct function_search search = {.name = name};
    search_symbol_table(elf, ".symtab", &search);
    search_symbol_table(elf, ".dynsym", &search);
    elf_end(elf);
    return search.is_defined && !search.is_kernel;
}

unsigned binary_find_host_line(const struct executable *binary, const char *file, unsigned line)
{
    if (is_warpsteps(binary))
        return 0;

    struct host_answer answer = {0};
    host_lines_search(binary, file, line, &answer);
    return answer.line;
}
