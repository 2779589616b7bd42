#include "binary/needed.h"

#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/executable.h"

static const char system_folders[] = "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib";

// Replaces $ORIGIN, which stands for the folder of the file that names it.
static const char *expand_origin(struct arena *arena, const char *folders, const char *origin)
{
    AUTO_TEXT struct text expanded = {0};
    while (*folders) {
        if (starts_with(folders, "$ORIGIN")) {
            text_add(&expanded, origin);
            folders += strlen("$ORIGIN");
        } else if (starts_with(folders, "${ORIGIN}")) {
            text_add(&expanded, origin);
            folders += strlen("${ORIGIN}");
        } else {
            text_append(&expanded, folders, 1);
            folders++;
        }
    }
    return arena_format(arena, "%s", text_string(&expanded));
}

// The loader follows links to find the program's own folder, but not a library's.
static const char *find_origin(struct arena *arena, const char *path, bool is_program)
{
    char real[PATH_MAX];
    if (is_program && realpath(path, real))
        path = real;

    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return arena_string(arena, path, (size_t)(slash - path));
}

struct needs needs_read(struct arena *arena, Elf *elf, const char *path, const char *inherited)
{
    const char *origin = find_origin(arena, path, inherited == NULL);
    Elf_Scn *section = elf_find_section(elf, ".dynamic");
    struct bytes strings = elf_linked_strings(elf, section);

    struct needs needs = {.rpath = inherited ? inherited : ""};
    const char *own_rpath = "";

    struct cursor entries = {.bytes = elf_section_bytes(section)};
    while (cursor_left(&entries)) {
        uint64_t tag = cursor_number(&entries, 8);
        uint64_t value = cursor_number(&entries, 8);
        if (tag == DT_NEEDED)
            VEC_PUSH(needs.names, expand_origin(arena, elf_string(strings, value), origin));
        else if (tag == DT_RPATH)
            own_rpath = expand_origin(arena, elf_string(strings, value), origin);
        else if (tag == DT_RUNPATH)
            needs.runpath = expand_origin(arena, elf_string(strings, value), origin);
    }

    // The loader ignores the rpath of a file that also has a runpath.
    if (*own_rpath && !needs.runpath)
        needs.rpath = arena_format(arena, "%s%s%s", own_rpath, *needs.rpath ? ":" : "", needs.rpath);
    return needs;
}

// The loader passes over a file for another machine.
static bool is_loadable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;

    FILE *file = fopen(path, "rbe");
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

    for (;;) {
        // An empty entry stands for the working folder.
        int length = (int)strcspn(folders, ":");
        AUTO_TEXT struct text path = {0};
        if (length)
            text_format(&path, "%.*s/%s", length, folders, name);
        else
            text_format(&path, "./%s", name);

        if (is_loadable(path.bytes))
            return arena_format(arena, "%s", path.bytes);
        if (!folders[length])
            return NULL;
        folders += length + 1;
    }
}

static const char *search_cache(struct arena *arena, struct bytes file, const char *name)
{
    enum { COUNT_AT = 20, ENTRIES_AT = 48, ENTRY_SIZE = 24, KEY_AT = 4, PATH_AT = 8 };

    // The table may follow one in an older format.
    static const char magic[] = "glibc-ld.so.cache1.1";
    const uint8_t *start = file.size ? memmem(file.data, file.size, magic, strlen(magic)) : NULL;
    if (!start)
        return NULL;

    struct cursor table = {.bytes = {start, file.size - (size_t)(start - file.data)}};
    uint64_t count = cursor_number_at(&table, COUNT_AT, 4);
    for (uint64_t i = 0; i < count && !table.overrun; i++) {
        uint64_t entry = ENTRIES_AT + i * ENTRY_SIZE;
        const char *key = elf_string(table.bytes, cursor_number_at(&table, entry + KEY_AT, 4));
        const char *path = elf_string(table.bytes, cursor_number_at(&table, entry + PATH_AT, 4));
        if (string_equal(key, name) && is_loadable(path))
            return arena_format(arena, "%s", path);
    }
    return NULL;
}

static const char *find_in_cache(struct arena *arena, const char *name)
{
    // A system need not have a cache. The file then reads as empty.
    struct executable cache;
    error_free(executable_map("/etc/ld.so.cache", &cache));

    const char *path = search_cache(arena, cache.file, name);
    executable_close(&cache);
    return path;
}

const char *needs_locate(struct arena *arena, const struct needs *needs, const char *name)
{
    if (strchr(name, '/'))
        return is_loadable(name) ? name : NULL;

    // This is the order that ld.so(8) gives.
    const char *path = NULL;
    if (!needs->runpath)
        path = find_in_folders(arena, needs->rpath, name);
    if (!path)
        path = find_in_folders(arena, getenv("LD_LIBRARY_PATH"), name);
    if (!path)
        path = find_in_folders(arena, needs->runpath, name);
    if (!path)
        path = find_in_cache(arena, name);
    if (!path)
        path = find_in_folders(arena, system_folders, name);
    return path;
}
