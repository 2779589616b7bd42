// What a program's run-time compilers have supplied: the text of each source as it was compiled, and the PTX that
// each piece of machine code was made from. Neither need be in any file.
//
// The supplies outlive each run of the program, and whatever they give stays valid until they are destroyed.
#pragma once

#include "base/cursor.h"

struct supplies;

struct supplies *supplies_create(void);
void supplies_destroy(struct supplies *supplies);

// Both copy what they are given, which takes the place of what was known by the same name or hash. `name` is the one
// in the PTX's .file directive, and `image_hash` is hash_bytes of the image that the program loads.
void supply_source(struct supplies *supplies, const char *name, const char *text);
void supply_ptx(struct supplies *supplies, uint64_t image_hash, const char *ptx);

// These give null if there is none. `supplies` may be null.
const char *supplied_source(const struct supplies *supplies, const char *name);
const char *supplied_ptx(const struct supplies *supplies, struct bytes image);
