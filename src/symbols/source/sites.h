// A *site* is a line of the source, seen as part of the translation unit that it was compiled in.
//
// A unit is read when a site first needs it, and again after the user's macros change. So nothing that a site leads to
// may be kept beyond the command that asked for it.
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "symbols/scope.h"
#include "symbols/source/entities.h"
#include "symbols/source/preprocess.h"

// What is known of how some code was compiled, with the units that have been read for it.
struct source_build;

// `symbols` is null for host code. Either may be null, and must otherwise outlive the result.
struct source_build *source_build_create(const struct executable *executable, struct symbols *symbols);
void source_build_destroy(struct source_build *build);
// Has the files looked for and read again. The build may be null.
void source_build_forget_files(struct source_build *build);

// `main_file` is the path that nvcc was given, or null. The fatbin is used only to tell which binary holds the code.
void source_build_set_origin(struct source_build *build, const char *main_file, struct bytes fatbin);
void source_build_set_process(struct source_build *build, pid_t pid);

// For host code, says which binary and source it is in. The second tells whether that is still so, and takes a null
// build too.
void source_build_set_binary(struct source_build *build, const char *path, const char *source);
bool source_build_is_for(const struct source_build *build, const char *path, const char *source);

struct source_site {
    const struct translation *translation;
    const struct build_facts *facts; // Null if the line was not found.
    struct entity_index *entities;   // Null unless they were asked for.
    struct macro_view macros;
    const struct source_passage *passage; // Null if the line was not found. Then only the standard library is known.
    unsigned line;
    bool is_repeated;    // The line's file is included more than once.
    bool is_whole;       // The unit begins with the file that the compiler was given, and not with a header.
    const char *problem; // Why the source cannot be relied on, as whole sentences, or null.
};

// The build may be null.
struct source_site source_site_at(struct source_build *build, struct source_position position, bool wants_entities);

// The site of a scope's line. The scope may be all zeros.
struct source_site source_site_of(struct scope scope, bool wants_entities);

// Tells whether a variable has the name. A macro that is in doubt then gives way to it.
struct variable_test {
    bool (*has)(const char *name, const void *context);
    const void *context;
};

// Expands the macros in an expression. The result is `text` itself if it has none. A doubtful macro is an error.
MUST_CHECK struct error *source_expand(const struct source_site *site, const char *text, struct variable_test variables,
                                       struct arena *arena, const char **result);

// The answer to `info macro`, as whole lines.
MUST_CHECK struct error *source_describe_macro(const struct source_site *site, const char *name, struct text *text);
