// What a PTX module says about its source: lines, inlined calls, variables and types.
//
// Everything is read on first use, and lives as long as the symbols do. Even a lookup may therefore change them, so
// nothing in src/symbols is thread-safe.
#pragma once

#include "ptx/module.h"

struct executable;
struct source_build;
struct symbols;

struct symbols *symbols_create(struct ptx_module *module); // Takes over the module.
void symbols_destroy(struct symbols *symbols);

// Lets the symbols read source files, which tell what the debug information leaves out. The executable may be null, and
// must otherwise outlive them.
void symbols_use_sources_of(struct symbols *symbols, const struct executable *executable);

// Drops what was learnt from source files, so that they are looked for again.
void symbols_forget_sources(struct symbols *symbols);

// What is known of how the module was compiled (source/sites.h). Null until the symbols may read source files.
struct source_build *symbols_build(const struct symbols *symbols);

struct ptx_module *symbols_module(const struct symbols *symbols);
struct arena *symbols_arena(struct symbols *symbols); // For what is to last as long as they do.

// Whether the debug information has this text anywhere, which is a quick way to rule a name out.
bool symbols_mentions(struct symbols *symbols, const char *text, size_t length);

// Parses the function's body, as a scope in it needs. An error is dropped, because launching the function reports it.
bool function_parses(struct ptx_function *function);
