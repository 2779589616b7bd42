// A source file has up to three names: the compiler's, this machine's and the editor's, which may be on Windows.
#pragma once

#include "dap/json.h"

// A zeroed one maps only what WSL does.
struct paths {
    json_t *folders;   // `sourceFileMap`: from the compiler's names to the editor's.
    json_t *spellings; // From the compiler's name for a file to the way that the editor has written it.
    bool uses_uris, on_windows;
};

void paths_set_folders(struct paths *paths, json_t *folders);
void paths_release(struct paths *paths);
// The caller frees what these give.
char *path_on_this_machine(struct paths *paths, const char *editors);
char *path_for_compiler(struct paths *paths, const char *editors);
// Null if the editor has no way to open it.
char *path_for_editor(const struct paths *paths, const char *compilers);
