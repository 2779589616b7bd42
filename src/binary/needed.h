// The shared libraries that a file needs, found as the dynamic loader would find them, but without running anything.
#pragma once

#include "binary/elf_file.h"

// The strings belong to the arena that needs_read was given.
struct needs {
    VEC(const char *) names;
    const char *rpath;   // It includes the rpaths of the files that led to this one.
    const char *runpath; // It is null if the file has none.
};

// `inherited` is the rpath of the file that needs this one, or null for the program. The caller frees `names`.
struct needs needs_read(struct arena *arena, Elf *elf, const char *path, const char *inherited);

// Returns the path of a needed library, or null if the loader would not find it.
const char *needs_locate(struct arena *arena, const struct needs *needs, const char *name);
