#include "dap/paths.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

void paths_release(struct paths *paths)
{
    json_decref(paths->folders);
    json_decref(paths->spellings);
}

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' && (!path[2] || path[2] == '\\' || path[2] == '/');
}

static bool is_windows_path(const char *path)
{
    return has_drive(path) || starts_with(path, "\\\\");
}

void paths_set_folders(struct paths *paths, json_t *folders)
{
    const char *compilers;
    json_t *editors;
    json_decref(paths->folders);
    paths->folders = json_incref(folders);
    json_object_foreach(folders, compilers, editors)
        paths->on_windows |= is_windows_path(json_string_value(editors));
}

static char *with_separator(char *path, char separator)
{
    for (char *at = path; (at = strpbrk(at, "/\\")); at++)
        *at = separator;
    return path;
}

static char *from_uri(const char *uri)
{
    struct text path = {0};
    const char *at = uri + strlen("file://");
    at += starts_with(at, "localhost/") ? strlen("localhost") : 0;
    text_add(&path, *at == '/' ? "" : "\\\\");
    for (; *at; at++) {
        bool escaped = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        text_append(&path, escaped ? &(char){(char)strtol((char[]){at[1], at[2], 0}, NULL, 16)} : at, 1);
        at += escaped ? 2 : 0;
    }
    if (has_drive(path.bytes + 1))
        memmove(path.bytes, path.bytes + 1, path.length--);
    return text_take(&path);
}

static char *to_uri(const char *path)
{
    struct text uri = {0};
    text_add(&uri, has_drive(path) ? "file:///" : is_windows_path(path) ? "file:" : "file://");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        unsigned char c = *at == '\\' && is_windows_path(path) ? '/' : *at;
        text_format(&uri, c < 0x80 && (isalnum(c) || strchr("/:-._~", c)) ? "%c" : "%%%02X", c);
    }
    return text_take(&uri);
}

static char *plain_path(struct paths *paths, const char *editors)
{
    char *path = starts_with(editors, "file://") ? from_uri(editors) : copy_string(editors);
    paths->on_windows |= is_windows_path(path);
    return is_windows_path(path) ? with_separator(path, '\\') : path;
}

// What follows a folder in a path, without a separator first, or null if the path is not inside it.
static const char *inside(const char *path, const char *folder)
{
    bool windows = is_windows_path(folder);
    const char *separators = windows ? "/\\" : "/";
    size_t length = strlen(folder);
    while (length && strchr(separators, folder[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++) {
        bool alike = tolower((unsigned char)path[i]) == tolower((unsigned char)folder[i]) ||
                     (path[i] && strchr(separators, path[i]) && strchr(separators, folder[i]));
        if (windows ? !alike : path[i] != folder[i])
            return NULL;
    }
    return strchr(separators, path[length]) ? path + length + (path[length] != 0) : NULL;
}

// By the longest entry of `sourceFileMap` that fits, or null.
static char *map_folder(const struct paths *paths, const char *path, bool to_editor)
{
    const char *compilers, *best = NULL, *best_rest = NULL;
    json_t *value;
    json_object_foreach(paths->folders, compilers, value) {
        const char *rest = inside(path, to_editor ? compilers : json_string_value(value));
        if (rest && (!best || rest > best_rest)) {
            best = to_editor ? json_string_value(value) : compilers;
            best_rest = rest;
        }
    }
    if (!best)
        return NULL;
    struct text mapped = {0};
    bool separated = !*best_rest || ends_with(best, "/") || ends_with(best, "\\");
    text_format(&mapped, "%s%s%s", best, separated ? "" : "/", best_rest);
    if (is_windows_path(best) || is_windows_path(path))
        with_separator(mapped.bytes, is_windows_path(best) ? '\\' : '/');
    return text_take(&mapped);
}

// Windows ignores case, so its editors do not keep it. Each name takes that of the file that is there.
static char *with_real_case(char *path)
{
    for (char *slash = path[0] == '/' ? path : NULL; slash; slash = strchr(slash + 1, '/')) {
        char *name = slash + 1;
        size_t length = strcspn(name, "/");
        AUTO_FREE char *parent = strndup(path, (size_t)(name - path));
        AUTO_FREE char *typed = strndup(name, length);
        DIR *folder = opendir(parent);
        for (struct dirent *entry; folder && (entry = readdir(folder));) {
            if (strcasecmp(entry->d_name, typed) == 0)
                memcpy(name, entry->d_name, length);
            if (string_equal(entry->d_name, typed))
                break;
        }
        if (folder)
            closedir(folder);
    }
    return path;
}

// C:\a is /mnt/c/a, and \\wsl.localhost\Ubuntu\a is /a.
static char *through_wsl(const char *windows)
{
    struct text path = {0};
    const char *share =
        inside(windows, "\\\\wsl$") ? inside(windows, "\\\\wsl$") : inside(windows, "\\\\wsl.localhost");
    if (has_drive(windows))
        text_format(&path, "/mnt/%c%s", tolower((unsigned char)windows[0]), windows + 2);
    else
        text_add(&path, share ? share + strcspn(share, "\\") : windows);
    return with_separator(text_take(&path), '/');
}

static char *from_editor(struct paths *paths, const char *editors, bool maps_local_paths)
{
    AUTO_FREE char *path = plain_path(paths, editors);
    char *mapped = maps_local_paths || is_windows_path(path) ? map_folder(paths, path, false) : NULL;
    if (!is_windows_path(path))
        return mapped ? mapped : copy_string(path);
    return with_real_case(mapped ? mapped : through_wsl(path));
}

char *path_on_this_machine(struct paths *paths, const char *editors)
{
    return from_editor(paths, editors, false);
}

char *path_for_compiler(struct paths *paths, const char *editors)
{
    char *path = from_editor(paths, editors, true);
    AUTO_FREE char *real = realpath(path, NULL);
    paths->spellings = paths->spellings ? paths->spellings : json_object();
    json_object_set_new_nocheck(paths->spellings, real ? real : path, json_text(editors));
    return path;
}

static char *seen_from_windows(const char *path)
{
    struct text windows = {0};
    const char *drive = inside(path, "/mnt"), *distribution = getenv("WSL_DISTRO_NAME");
    if (drive && isalpha((unsigned char)drive[0]) && drive[1] == '/')
        text_format(&windows, "%c:%s", toupper((unsigned char)drive[0]), drive + 1);
    else if (distribution)
        text_format(&windows, "\\\\wsl.localhost\\%s%s", distribution, path);
    return windows.length ? with_separator(text_take(&windows), '\\') : NULL;
}

char *path_for_editor(const struct paths *paths, const char *compilers)
{
    AUTO_FREE char *real = realpath(compilers, NULL);
    const char *spelling = json_word(paths->spellings, real ? real : compilers);
    if (spelling)
        return copy_string(spelling);
    AUTO_FREE char *path = map_folder(paths, compilers, true);
    // nvcc leaves "bin/../include" in the names of its headers, which an editor would take for other files.
    const char *tidy = real && (compilers[0] != '/' || strstr(compilers, "./")) ? real : compilers;
    if (!path && real)
        path = paths->on_windows ? seen_from_windows(tidy) : copy_string(tidy);
    return !path ? NULL : paths->uses_uris ? to_uri(path) : copy_string(path);
}
