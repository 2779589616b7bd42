#include "binary/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/elf_file.h"
#include "binary/fatbin.h"

static char *find_on_path(const char *name)
{
    const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
    for (; folders && *folders; folders += strspn(folders, ":")) {
        struct text path = {0};
        size_t length = strcspn(folders, ":");
        text_format(&path, "%.*s/%s", (int)length, folders, name);
        struct stat status;
        if (stat(path.bytes, &status) == 0 && S_ISREG(status.st_mode) && access(path.bytes, X_OK) == 0)
            return text_take(&path);
        text_release(&path);
        folders += length;
    }
    return copy_string(name);
}

static struct error *map_file(struct executable *executable)
{
    int file = open(executable->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_new("%s", strerror(errno));
    struct stat status;
    bool regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    void *bytes =
        regular ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED)
        return error_new("it is not a program");
    executable->status = status;
    executable->file = (struct bytes){bytes, (size_t)status.st_size};
    return NULL;
}

// Fatbins follow each other, with zeros between them for alignment.
static struct bytes next_fatbin(struct cursor *section)
{
    while (cursor_left(section) && !section->bytes.data[section->position])
        section->position++;
    struct cursor header = {.bytes = cursor_left(section)
                                         ? (struct bytes){section->bytes.data + section->position, cursor_left(section)}
                                         : (struct bytes){0}};
    uint64_t header_size = cursor_number_at(&header, 6, 2);
    return cursor_slice(section, header_size + cursor_number_at(&header, 8, 8));
}

void executable_find_code(struct executable *executable, Elf *elf)
{
    const char *const names[] = {".nv_fatbin", "__nv_relfatbin"}; // The second holds separately compiled objects.
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct cursor section = {.bytes = elf_section_bytes(elf_find_section(elf, names[i]))};
        for (struct bytes fatbin; (fatbin = next_fatbin(&section)).size;)
            VEC_PUSH(executable->fatbins, fatbin);
        executable->fatbins_cut_short |= section.overrun;
        executable->linked_count = i == 0 ? executable->fatbins.count : executable->linked_count;
    }
}

struct error *executable_check_kind(const struct executable *executable)
{
    struct bytes file = executable->file;
    if (file.size >= 2 && !memcmp(file.data, "MZ", 2))
        return error_new(
            "it is a Windows program. warpstep debugs Linux programs on x86-64; build it with nvcc inside WSL");
    if (ends_with(executable->path, ".cu") || ends_with(executable->path, ".cpp"))
        return error_new("it is a source file. Build it first: nvcc -g -G %s -o app", executable->path);
    return NULL;
}

static struct error *open_capture(struct executable *executable)
{
    executable->capture = NEW(struct capture);
    TRY(capture_read(executable->path, executable->capture));
    VEC_EACH(code, executable->capture->code)
        VEC_PUSH(executable->fatbins, *code);
    executable->linked_count = 1;
    return NULL;
}

static struct error *examine(struct executable *executable)
{
    TRY(map_file(executable));
    if (is_capture(executable->file))
        return open_capture(executable);
    TRY(executable_check_kind(executable));
    struct bytes file = executable->file;
    if (access(executable->path, X_OK) != 0)
        return error_new("it is not executable (chmod +x makes it so)");
    if (file.size < SELFMAG || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return NULL;
    Elf *elf = elf_open_bytes((void *)file.data, file.size);
    GElf_Ehdr header;
    struct error *error = NULL;
    if (!elf || !gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
        error = error_new("it is not a program for Linux on x86-64, which is what warpstep debugs");
    else if (elf_find_section(elf, ".nv_fatbin") && !elf_find_section(elf, ".dynamic"))
        error = error_new("it is linked statically, so warpstep cannot get between it and CUDA; link without -static");
    else
        executable_find_code(executable, elf);
    elf_end(elf);
    return error;
}

struct error *executable_open(const char *name, struct executable *executable)
{
    *executable = (struct executable){.path = find_on_path(name)};
    struct error *error = error_context(examine(executable), "cannot run %s", name);
    if (error)
        executable_close(executable);
    return error;
}

struct error *executable_map(const char *name, struct executable *executable)
{
    *executable = (struct executable){.path = access(name, F_OK) == 0 ? copy_string(name) : find_on_path(name)};
    struct error *error = map_file(executable);
    if (error)
        executable_close(executable);
    return error;
}

void executable_close(struct executable *executable)
{
    if (executable->file.size)
        munmap((void *)executable->file.data, executable->file.size);
    VEC_FREE(executable->fatbins);
    if (executable->capture)
        capture_release(executable->capture);
    free(executable->capture);
    free(executable->path);
    *executable = (struct executable){0};
}

bool executable_changed(const struct executable *executable)
{
    struct stat now;
    const struct stat *then = &executable->status;
    return stat(executable->path, &now) != 0 || now.st_ino != then->st_ino || now.st_size != then->st_size ||
           now.st_mtim.tv_sec != then->st_mtim.tv_sec || now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

bool executable_links(const struct executable *executable, size_t index)
{
    if (index >= executable->linked_count || executable->fatbins.count == executable->linked_count)
        return false;
    fatbin_entries entries = {0};
    bool has_ptx = false;
    error_free(fatbin_read(&(struct cursor){.bytes = executable->fatbins.items[index]}, &entries));
    VEC_EACH(entry, entries)
        has_ptx |= entry->kind == CODE_PTX;
    VEC_FREE(entries);
    return !has_ptx;
}
