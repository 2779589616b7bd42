// The shared libraries that a file needs, found as the dynamic loader would find them, but without running anything.
#pragma once

#include "binary/elf_file.h"

// Its names live as long as the file's bytes.
struct needs {
    VEC(const char *) names;
    const char *rpath;   // With those of the files that led to this one.
    const char *runpath; // Null if there is none.
};

// `inherited` is the rpath of the file that needs this one. The caller frees `names`.
struct needs needs_read(struct arena *arena, Elf *elf, const char *path, const char *inherited);
const char *needs_locate(struct arena *arena, const struct needs *needs, const char *name); // Null if it is nowhere.
