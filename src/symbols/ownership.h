// Decides whether a source file is the user's own or a library's, so that a report can name a line that the user wrote.
// docs/checks.md gives the rules as users see them.
//
// A *project* is a folder that has a repository, a licence or installed packages of its own, or that lies in a folder
// such as third_party. A *home* is a source file in which the program's calls begin, such as the one with `main`. A
// project that holds no home is a library.
#pragma once

#include "base/map.h"

// A zeroed one knows no home.
struct ownership {
    struct name_map files; // What the file system has said of each path.
    VEC(const char *) homes;
    struct arena arena;
};

void ownership_release(struct ownership *ownership);

// A stack's frames are offered from the outermost on, until this gives true. Either name may be null.
bool ownership_offer_home(struct ownership *ownership, const char *path, const char *function);

// The path may be null.
bool is_own_source(struct ownership *ownership, const char *path);
