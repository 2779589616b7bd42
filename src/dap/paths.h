// Translates between the names of a source file. It has up to three: the one that the compiler recorded, the one on
// this machine, and the editor's. The editor may be on Windows while warpstep is in WSL, and may write paths as URIs.
#pragma once

#include "dap/json.h"

struct debugger;

// A zeroed one is ready for use, and maps only what WSL does.
struct paths {
    json_t *folders;   // `sourceFileMap`, from the compiler's names for folders to the editor's.
    json_t *spellings; // From the compiler's name for a file to the way that the editor has written it.
    bool uses_uris;    // The editor wants "file://" URIs.
    bool on_windows;   // The editor is there. This is also learnt from the paths that it sends.
};

void paths_set_folders(struct paths *paths, json_t *folders);
// The editor's folders may be on this machine too, and the debugger then reads the sources there.
void paths_give_to_debugger(const struct paths *paths, struct debugger *debugger);
void paths_release(struct paths *paths);

// The caller frees what the following give.

// For a path in the launch configuration, such as the program's.
char *path_on_this_machine(struct paths *paths, const char *editor_path);

// For a source file. Its spelling is remembered, so that the editor gets back the name that it knows.
char *path_for_compiler(struct paths *paths, const char *editor_path);

// Gives null if the editor has no way to open the file.
char *path_for_editor(const struct paths *paths, const char *compiler_path);
