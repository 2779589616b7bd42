#include "binary/needed.h"

#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/executable.h"

static const char system_folders[] = "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib";

static const char *expand_origin(struct arena *arena, const char *folders, const char *origin)
{
    AUTO_TEXT struct text text = {0};
    while (*folders) {
        size_t length = starts_with(folders, "$ORIGIN")     ? strlen("$ORIGIN")
                        : starts_with(folders, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                            : 0;
        text_append(&text, length ? origin : folders, length ? strlen(origin) : 1);
        folders += MAX(length, 1);
    }
    return arena_format(arena, "%s", text_string(&text));
}

struct needs needs_read(struct arena *arena, Elf *elf, const char *path, const char *inherited)
{
    // The loader follows links to find the program's own folder, but not a library's.
    char real[PATH_MAX];
    path = !inherited && realpath(path, real) ? real : path;
    const char *origin = strchr(path, '/') ? arena_string(arena, path, (size_t)(strrchr(path, '/') - path)) : ".";
    Elf_Scn *section = elf_find_section(elf, ".dynamic");
    struct bytes strings = elf_linked_strings(elf, section);
    struct needs needs = {.rpath = inherited ? inherited : ""};
    const char *own_rpath = "";
    for (struct cursor cursor = {.bytes = elf_section_bytes(section)}; cursor_left(&cursor);) {
        uint64_t tag = cursor_number(&cursor, 8), value = cursor_number(&cursor, 8);
        if (tag == DT_NEEDED)
            VEC_PUSH(needs.names, expand_origin(arena, elf_string(strings, value), origin));
        else if (tag == DT_RPATH)
            own_rpath = expand_origin(arena, elf_string(strings, value), origin);
        else if (tag == DT_RUNPATH)
            needs.runpath = expand_origin(arena, elf_string(strings, value), origin);
    }
    if (*own_rpath && !needs.runpath)
        needs.rpath = arena_format(arena, "%s%s%s", own_rpath, *needs.rpath ? ":" : "", needs.rpath);
    return needs;
}

// The loader passes over a file for another machine.
static bool is_loadable(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    Elf64_Ehdr header;
    bool is_elf = fread(&header, sizeof header, 1, file) == 1 && !memcmp(header.e_ident, ELFMAG, SELFMAG);
    fclose(file);
    return !is_elf || header.e_machine == EM_X86_64;
}

static const char *find_in_folders(struct arena *arena, const char *folders, const char *name)
{
    if (!folders || !*folders)
        return NULL;
    for (;; folders++) {
        int length = (int)strcspn(folders, ":"); // An empty one is the working folder.
        AUTO_TEXT struct text path = {0};
        text_format(&path, "%.*s/%s", MAX(length, 1), length ? folders : ".", name);
        if (is_loadable(path.bytes))
            return arena_format(arena, "%s", path.bytes);
        folders += length;
        if (!*folders)
            return NULL;
    }
}

static const char *find_in_cache(struct arena *arena, const char *name)
{
    enum { COUNT_AT = 20, ENTRIES_AT = 48, ENTRY_SIZE = 24 };
    static const char magic[] = "glibc-ld.so.cache1.1"; // It may follow a table in an older format.
    struct executable file;
    error_free(executable_map("/etc/ld.so.cache", &file));
    const uint8_t *start = file.file.size ? memmem(file.file.data, file.file.size, magic, strlen(magic)) : NULL;
    struct cursor cache = {.bytes = {start, start ? file.file.size - (size_t)(start - file.file.data) : 0}};
    const char *found = NULL;
    for (uint64_t i = 0, count = cursor_number_at(&cache, COUNT_AT, 4); i < count && !found && !cache.overrun; i++) {
        const char *key = elf_string(cache.bytes, cursor_number_at(&cache, ENTRIES_AT + i * ENTRY_SIZE + 4, 4));
        const char *path = elf_string(cache.bytes, cursor_number(&cache, 4));
        if (string_equal(key, name) && is_loadable(path))
            found = arena_format(arena, "%s", path);
    }
    executable_close(&file);
    return found;
}

const char *needs_locate(struct arena *arena, const struct needs *needs, const char *name)
{
    if (strchr(name, '/'))
        return is_loadable(name) ? name : NULL;
    const char *const lists[] = {needs->runpath ? NULL : needs->rpath, getenv("LD_LIBRARY_PATH"), needs->runpath};
    const char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(lists) && !path; i++)
        path = find_in_folders(arena, lists[i], name);
    path = path ? path : find_in_cache(arena, name);
    return path ? path : find_in_folders(arena, system_folders, name);
}
