// Takes over the CUDA runtime, wherever a copy of it is: nvcc links one into each program and library by default, so
// there is no symbol to interpose. Instead each of its entry points is overwritten with a jump.
//
// That must happen before a library's constructors register its kernels. Every object's start-up code calls
// __gmon_start__ first, if anything defines it, so the shim does.
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "inject/attach.h"
#include "inject/shim/shim.h"

THREAD_LOCAL const struct patched_call *current_call;

enum { PAGE = 4096, JUMP_SIZE = 12, TRAMPOLINE_SIZE = 32 };

static uintptr_t own_start, own_end;

bool is_own_code(uintptr_t address)
{
    return address >= own_start && address < own_end;
}

struct object {
    const char *path;
    uintptr_t base;
    struct bytes file;
    const Elf64_Shdr *sections;
    size_t section_count, names_index;
    const char *library; // The name of the closed NVIDIA library that it is, or null.
    unsigned version;
};

static struct bytes section_bytes(const struct object *object, size_t index)
{
    struct cursor file = {.bytes = object->file};
    if (index >= object->section_count)
        return (struct bytes){0};
    cursor_slice(&file, object->sections[index].sh_offset);
    return cursor_slice(&file, object->sections[index].sh_size);
}

static const char *string_at(struct bytes strings, size_t offset)
{
    struct cursor cursor = {.bytes = strings};
    cursor_slice(&cursor, offset);
    return cursor_string(&cursor);
}

static const Elf64_Shdr *find_section(const struct object *object, const char *name)
{
    for (size_t i = 0; i < object->section_count; i++)
        if (string_equal(string_at(section_bytes(object, object->names_index), object->sections[i].sh_name), name))
            return &object->sections[i];
    return NULL;
}

struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    struct bytes names;
};

static struct symbol_table symbol_table(const struct object *object, const char *name)
{
    const Elf64_Shdr *section = find_section(object, name);
    if (!section)
        return (struct symbol_table){0};
    struct bytes bytes = section_bytes(object, (size_t)(section - object->sections));
    return (struct symbol_table){(const Elf64_Sym *)bytes.data, bytes.size / sizeof(Elf64_Sym),
                                 section_bytes(object, section->sh_link)};
}

static const Elf64_Sym *find_symbol(struct symbol_table table, const char *name)
{
    for (size_t i = 0; i < table.count; i++)
        if (string_equal(string_at(table.names, table.symbols[i].st_name), name))
            return &table.symbols[i];
    return NULL;
}

static bool defines(struct symbol_table table, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(table, name);
    return symbol && symbol->st_shndx != SHN_UNDEF;
}

static _Noreturn void refuse_call(void)
{
    if (starts_with(current_call->name, "cuda") || starts_with(current_call->name, "__cuda"))
        refuse("%s is not supported by the virtual GPU", current_call->name);
    refuse("%s is in a closed NVIDIA library, which the virtual GPU cannot run; use a machine with a GPU",
           current_call->name);
}

#define DESCRIPTOR(name) name "Create", name "Init_internal", name "Destroy", name "SetAttribute", name "GetAttribute"

// clang-format off
const char *const calls_left_alone[] = {
    "cudaGetErrorString", "cudaGetErrorName", "cudaCreateChannelDesc", "cudaRuntimeGetVersion",
    "cublasGetStatusString", "cublasGetStatusName", "cublasGetProperty", "cublasGetVersion_v2",
    "cublasLtGetStatusString", "cublasLtGetStatusName", "cublasLtGetProperty", "cublasLtGetVersion",
    DESCRIPTOR("cublasLtMatmulDesc"), DESCRIPTOR("cublasLtMatmulPreference"), DESCRIPTOR("cublasLtMatrixLayout"),
    "cusparseGetErrorString", "cusparseGetErrorName", NULL};
// clang-format on

static bool is_left_alone(const char *name)
{
    const char *const *call = calls_left_alone;
    while (*call && !string_equal(*call, name))
        call++;
    return *call;
}

const struct entry_point *find_entry_point(const char *name, size_t length, unsigned version)
{
    for (const struct entry_point *entry = __start_warpstep_entries; entry < __stop_warpstep_entries; entry++)
        if (!strncmp(entry->name, name, length) && !entry->name[length] && version >= entry->since &&
            (!entry->before || version < entry->before))
            return entry;
    return NULL;
}

// A function of the user's may be named cudaSomething too, but lies outside the runtime's code.
static bool belongs_to_nvidia(const struct object *object, const Elf64_Sym *symbol, const char *name, uintptr_t low,
                              uintptr_t high)
{
    if (object->library)
        return starts_with(name, object->library);
    bool named_so = (starts_with(name, "cuda") && name[4] >= 'A' && name[4] <= 'Z') || starts_with(name, "__cuda");
    return named_so && symbol->st_value >= low && symbol->st_value <= high && !starts_with(name, "__cudart") &&
           !strchr(name, '.');
}

static uint8_t *put(uint8_t *code, const char *opcode, size_t opcode_size, uint64_t operand, size_t operand_size)
{
    memcpy(code, opcode, opcode_size);
    memcpy(code + opcode_size, &operand, operand_size);
    return code + opcode_size + operand_size;
}

static void write_trampoline(uint8_t *code, const struct patched_call *call)
{
    uintptr_t thread_offset = (uintptr_t)&current_call - (uintptr_t)__builtin_thread_pointer();
    code = put(code, "\x48\xb8", 2, (uintptr_t)call, 8);           // mov $call, %rax
    code = put(code, "\x64\x48\x89\x04\x25", 5, thread_offset, 4); // mov %rax, %fs:current_call
    put(code, "\xff\x20", 2, 0, 0);                                // jmp *(%rax)
}

struct patch {
    uint8_t *entry;
    struct patched_call *call;
};

static void apply(const struct object *object, const struct patch *patches, size_t count)
{
    uint8_t *trampolines =
        mmap(NULL, count * TRAMPOLINE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, (uintptr_t)patches[i].entry / PAGE * PAGE);
        high = MAX(high, (uintptr_t)patches[i].entry + JUMP_SIZE);
    }
    if (trampolines == MAP_FAILED || mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        refuse("this system does not let warpstep change the code of %s, so it cannot take over the CUDA runtime",
               object->path);
    for (size_t i = 0; i < count; i++) {
        write_trampoline(trampolines + i * TRAMPOLINE_SIZE, patches[i].call);
        uint8_t *next = put(patches[i].entry, "\x48\xb8", 2, (uintptr_t)(trampolines + i * TRAMPOLINE_SIZE),
                            8);         // mov $trampoline, %rax
        put(next, "\xff\xe0", 2, 0, 0); // jmp *%rax
    }
    mprotect(trampolines, count * TRAMPOLINE_SIZE, PROT_READ | PROT_EXEC);
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
}

static struct patched_call *describe_call(const struct object *object, const char *name)
{
    static struct arena arena;
    bool per_thread = ends_with(name, "_ptsz") || ends_with(name, "_ptds");
    size_t length = strlen(name) - (per_thread ? strlen("_ptsz") : 0);
    const struct entry_point *entry = find_entry_point(name, length, object->version);
    if (!entry && starts_with(name, "__cuda")) // Helpers that nvcc generates, such as __cudaRegisterLinkedBinary.
        return NULL;
    struct patched_call *call = ARENA_NEW(&arena, struct patched_call);
    *call = (struct patched_call){entry ? entry->function : refuse_call, arena_string(&arena, name, length),
                                  object->version, per_thread};
    if (find_tapped_call(call->name))
        call->function = find_tapped_call(call->name);
    return call;
}

// The runtime is one object file, so its calls lie together. These are the first and the last, or nearly so.
static void find_runtime(struct object *object, struct symbol_table table, uintptr_t *low, uintptr_t *high)
{
    object->version = defines(table, "cudaBindTexture") ? 11 : defines(table, "cudaGetDeviceProperties_v2") ? 12 : 13;
    if (object->version == 11 && !defines(table, "cudaCtxResetPersistingL2Cache"))
        refuse("%s was built with a CUDA toolkit that is too old; rebuild it with CUDA 11 or later", object->path);
    for (size_t i = 0; i < table.count; i++) {
        const char *name = string_at(table.names, table.symbols[i].st_name);
        bool marks =
            (starts_with(name, "cuda") || starts_with(name, "__cuda")) &&
            word_index(
                "cudaGetExportTable|__cudaRegisterFatBinary|cudaProfilerStop|cudaGraphicsVDPAURegisterOutputSurface",
                name, strlen(name)) >= 0;
        if (marks && ELF64_ST_TYPE(table.symbols[i].st_info) == STT_FUNC && table.symbols[i].st_shndx != SHN_UNDEF) {
            *low = MIN(*low, table.symbols[i].st_value);
            *high = MAX(*high, table.symbols[i].st_value);
        }
    }
}

static void take_over(struct object *object, struct symbol_table table)
{
    uintptr_t low = UINTPTR_MAX, high = 0;
    if (!object->library)
        find_runtime(object, table, &low, &high);
    VEC(struct patch) patches = {0};
    for (const Elf64_Sym *symbol = table.symbols; symbol < table.symbols + table.count; symbol++) {
        const char *name = string_at(table.names, symbol->st_name);
        bool has_room = symbol->st_size >= JUMP_SIZE || symbol->st_value % 16 == 0; // Functions are padded to 16 bytes.
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF || !has_room ||
            !belongs_to_nvidia(object, symbol, name, low, high) || is_left_alone(name))
            continue;
        const uint8_t *entry = (const uint8_t *)(object->base + symbol->st_value);
        bool is_patched = !memcmp(entry, "\x48\xb8", 2) && !memcmp(entry + JUMP_SIZE - 2, "\xff\xe0", 2);
        struct patched_call *call = is_patched ? NULL : describe_call(object, name);
        if (call)
            VEC_PUSH(patches, {(uint8_t *)entry, call});
    }
    if (patches.count) {
        request_attach(ATTACH_PATCHING);
        apply(object, patches.items, patches.count);
    }
    VEC_FREE(patches);
}

static bool is_compiler(const char *path)
{
    return starts_with(base_name(path), "libnvrtc") || starts_with(base_name(path), "libnvJitLink");
}

// Python's libraries find a compiler's calls with dlsym, which passes the shim by. The calls themselves are still
// needed, so what is overwritten is their addresses in the loaded symbol table.
static void wrap_compiler(const struct object *object, struct symbol_table table)
{
    const Elf64_Shdr *section = find_section(object, ".dynsym");
    for (size_t i = 0; section && i < table.count; i++) {
        Elf64_Sym *loaded = (Elf64_Sym *)(object->base + section->sh_addr) + i;
        any_function *wrapper = find_compiler_wrapper(string_at(table.names, table.symbols[i].st_name));
        if (!wrapper || loaded->st_shndx == SHN_UNDEF || loaded->st_value != table.symbols[i].st_value)
            continue;
        void *page = (void *)((uintptr_t)&loaded->st_value / PAGE * PAGE);
        uint8_t *trampoline = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (trampoline == MAP_FAILED || mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            refuse("this system does not let warpstep change the symbols of %s", object->path);
        struct patched_call *call = (struct patched_call *)(trampoline + TRAMPOLINE_SIZE);
        *call = (struct patched_call){wrapper, .original = (any_function *)(object->base + loaded->st_value)};
        write_trampoline(trampoline, call);
        loaded->st_value = (uintptr_t)trampoline - object->base;
        mprotect(trampoline, PAGE, PROT_READ | PROT_EXEC);
        mprotect(page, PAGE, PROT_READ | PROT_EXEC); // It may share a page with code.
    }
}

static const char *closed_library(const char *path)
{
    static const char *const prefixes[] = {"cublas", "cufft", "curand", "cusolver", "cusparse",
                                           "cudnn",  "nccl",  "npp",    "nvjpeg"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(base_name(path), "lib") && starts_with(base_name(path) + 3, prefixes[i]))
            return prefixes[i];
    return NULL;
}

static void examine(struct object *object)
{
    struct cursor file = {.bytes = object->file};
    uint64_t sections_at = cursor_number_at(&file, offsetof(Elf64_Ehdr, e_shoff), 8);
    object->section_count = cursor_number_at(&file, offsetof(Elf64_Ehdr, e_shnum), 2);
    object->names_index = cursor_number_at(&file, offsetof(Elf64_Ehdr, e_shstrndx), 2);
    cursor_number_at(&file, sections_at, 0);
    object->sections = (const Elf64_Shdr *)cursor_slice(&file, object->section_count * sizeof(Elf64_Shdr)).data;
    if (file.overrun || !object->sections)
        return;
    object->library = closed_library(object->path);
    struct symbol_table all = symbol_table(object, ".symtab"), dynamic = symbol_table(object, ".dynsym");
    if (object->library || starts_with(base_name(object->path), "libcudart"))
        take_over(object, dynamic);
    else if (is_compiler(object->path))
        wrap_compiler(object, dynamic);
    else if (defines(all, "__cudaRegisterFatBinary"))
        take_over(object, all);
    else if (find_section(object, ".nvFatBinSegment") && !find_symbol(dynamic, "__cudaRegisterFatBinary"))
        notice("%s has been stripped, so warpstep cannot find the CUDA runtime that is linked into it, and its CUDA "
               "calls will fail. Leave it unstripped, or link it with -cudart shared.",
               object->path);
}

// An object that is unloaded and loaded again may come back at the same address, with its code as it was.
static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
    struct number_map *seen = context, *before = seen + 1;
    uint64_t key = (uintptr_t)info->dlpi_phdr;
    number_map_put(seen, key, seen);
    static unsigned long long unloads;
    if (info->dlpi_subs != unloads)
        number_map_clear(before);
    unloads = info->dlpi_subs;
    if (number_map_get(before, key))
        return 0;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)visit - start < segment->p_memsz) {
            own_start = start;
            own_end = start + segment->p_memsz;
            return 0;
        }
    }
    bool is_program = !info->dlpi_name[0];
    int descriptor = open(is_program ? "/proc/self/exe" : info->dlpi_name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    void *bytes = descriptor >= 0 && fstat(descriptor, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    if (descriptor >= 0)
        close(descriptor);
    if (bytes == MAP_FAILED)
        return 0;
    examine(&(struct object){.path = is_program ? program_invocation_name : info->dlpi_name,
                             .base = info->dlpi_addr,
                             .file = {bytes, (size_t)status.st_size}});
    munmap(bytes, (size_t)status.st_size);
    return 0;
}

// The loader's own lock keeps two threads from being here at once.
EXPORT void __gmon_start__(void);                      // NOLINT(*-reserved-identifier)
__attribute__((constructor)) void __gmon_start__(void) // NOLINT(*-reserved-identifier)
{
    static struct number_map objects[2]; // Those seen now, and those seen before.
    if (!getenv(SOCKET_VARIABLE) && environ)
        return;
    dl_iterate_phdr(visit, objects);
    request_attach_after_loads();
    number_map_release(&objects[1]);
    objects[1] = objects[0];
    objects[0] = (struct number_map){0};
}
