// Finds the namespaces, classes and `template <...>` heads that a declaration stands in.
//
// nvcc's debug information names no template parameter, and from CUDA 13 on it does not say where a type is declared.
// Macros are not expanded, so a declaration that one makes is not found.
#pragma once

#include "symbols/source/tokens.h"

struct template_parameter {
    const char *name;         // Null if it has none.
    const char *default_text; // Null if it has none.
    bool is_type;             // It begins with `class` or `typename`. A concept may bring in a type too.
    bool is_pack;
};

enum declared_kind { DECLARED_NAMESPACE, DECLARED_TYPE, DECLARED_FUNCTION };

// Something around a declaration, a qualifier of the declared name, or that name itself.
struct declared_scope {
    enum declared_kind kind;
    const char *identifier; // It is "operator" for any operator, and empty for a block or what has no name.
    const char *pattern;    // The name with the arguments that are written after it, as in "Tile<T *, 3>", or null.
    const struct template_parameter *parameters;
    size_t parameter_count;
};

// From the outermost scope to the declared name.
struct declared_path {
    const struct declared_scope *scopes;
    size_t count;
};

typedef VEC(struct declared_path) declared_path_list;

struct declaration_query {
    enum declared_kind kind; // A type is a class, a typedef or an alias. A function must have its body.
    const char *identifier;
    unsigned line; // Any of the declaration's lines, or zero for anywhere in the file.
};

// Appends each declaration that fits. `tokens` are those of a whole file. Scopes are followed 64 deep.
void find_declared_paths(const struct source_token *tokens, struct declaration_query query, struct arena *arena,
                         declared_path_list *paths);

// Reads the parameters of the innermost lambda that has the line, if it has a head, as []<int I>() {} does. The line is
// either its first or one inside it. Gives false if another lambda begins or ends there.
bool find_lambda_head(const struct source_token *tokens, unsigned line, bool is_first_line, struct arena *arena,
                      struct declared_scope *head);
