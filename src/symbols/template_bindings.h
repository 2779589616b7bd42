// What the parameters of a template stand for in one instance. The instance's name has the arguments, and the source
// has the parameters' names, so this needs no -G.
#pragma once

#include "symbols/name_parts.h"
#include "symbols/scope.h"
#include "symbols/source/declared_scopes.h"

struct template_binding {
    const char *name;
    struct template_argument argument;
    bool is_known; // Otherwise the source and the instance's name could not be matched, and there is no argument.
};

// Those of the outermost template come first.
struct template_bindings {
    const struct template_binding *items;
    size_t count;
};

// Those of the routine, of its classes, and of the function around it if it is a lambda. They live as long as the
// symbols.
const struct template_bindings *scope_bindings(struct scope scope);

// The parts of the routine's name, from the outermost on. They live as long as the symbols.
const name_part_list *routine_name_parts(struct symbols *symbols, const struct routine *routine);

// Within a class template's member, the template's bare name stands for the instance. Gives that instance, or null.
const char *own_class_named(struct scope scope, const char *identifier);

// Those of a class template whose head the caller has read. `instance` is as in "Tile<float, 8>".
struct template_bindings instance_bindings(const struct declared_scope *scope, const char *instance,
                                           struct arena *arena);

const struct template_binding *find_binding(const struct template_bindings *bindings, const char *name); // Or null.
