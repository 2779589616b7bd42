// What a program's run-time compilers have supplied: the text of each source as it was compiled, and the PTX that is to
// stand for each piece of machine code. Neither need be in any file.
//
// The supplies outlive each run of the program, and whatever they give stays valid until they are destroyed.
#pragma once

#include "base/cursor.h"
#include "protocol/producers.h"

struct supplies;

struct supplied_code {
    enum producer producer;
    const char *ptx; // It is empty if the image has its own.
};

struct supplies *supplies_create(void);
void supplies_destroy(struct supplies *supplies);

// Each of these copies what it is given, which takes the place of what was known of the same thing. `name` is the one
// in the PTX's .file directive, and `image_hash` is hash_bytes of the image that the program loads.
void supply_source(struct supplies *supplies, const char *name, const char *text);
void supply_code(struct supplies *supplies, uint64_t image_hash, struct supplied_code code);

// An *excerpt* is C++ that lies in a file of another language, as a string in a Python script does.
void supply_excerpt(struct supplies *supplies, const char *name, unsigned first_line, const char *text);

// These give null if there is none. `supplies` may be null.
const char *supplied_source(const struct supplies *supplies, const char *name);
const struct supplied_code *supplied_code(const struct supplies *supplies, struct bytes image);

// Gives the excerpt that has the line, after as many empty lines as put it in its place.
const char *supplied_excerpt(const struct supplies *supplies, const char *name, unsigned line);
