// Looks names up, both while a body is parsed and afterwards.
#include "ptx/scope.h"

#include <ctype.h>

#include "base/text.h"

void scopes_init(struct ptx_scopes *scopes)
{
    *scopes = (struct ptx_scopes){.current = OUTERMOST_SCOPE};
    VEC_PUSH(scopes->parents, OUTERMOST_SCOPE);
}

void scopes_release(struct ptx_scopes *scopes)
{
    name_map_release(&scopes->names);
    name_map_release(&scopes->ranges);
    VEC_FREE(scopes->parents);
    arena_release(&scopes->arena);
}

void scopes_enter(struct ptx_scopes *scopes)
{
    VEC_PUSH(scopes->parents, scopes->current);
    scopes->current = (uint32_t)scopes->parents.count - 1;
}

void scopes_leave(struct ptx_scopes *scopes)
{
    scopes->current = scopes->parents.items[scopes->current];
}

void scopes_declare(struct ptx_scopes *scopes, const char *name, struct ptx_binding binding)
{
    struct name_map *map = binding.range_count ? &scopes->ranges : &scopes->names;
    binding.scope = scopes->current;
    binding.other = name_map_find(map, name);
    name_map_put(map, name, strlen(name), arena_copy(&scopes->arena, &binding, sizeof binding));
}

static const struct ptx_binding *find_in_scope(const struct ptx_binding *binding, uint32_t scope)
{
    while (binding && binding->scope != scope)
        binding = binding->other;
    return binding;
}

// The length of a name without the digits that it ends in.
static size_t stem_length(const char *name, size_t length)
{
    while (length > 1 && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

const struct ptx_binding *scopes_find(const struct ptx_scopes *scopes, uint32_t scope, const char *name, size_t length,
                                      uint32_t *number)
{
    size_t stem = stem_length(name, length);
    const struct ptx_binding *names = name_map_get(&scopes->names, name, length);
    const struct ptx_binding *ranges = stem < length ? name_map_get(&scopes->ranges, name, stem) : NULL;
    unsigned long suffix = ranges ? strtoul(name + stem, NULL, 10) : 0;

    *number = 0;
    for (;; scope = scopes->parents.items[scope]) {
        const struct ptx_binding *exact = find_in_scope(names, scope);
        if (exact)
            return exact;

        const struct ptx_binding *range = find_in_scope(ranges, scope);
        if (range && suffix < range->range_count) {
            *number = (uint32_t)suffix;
            return range;
        }
        if (scope == OUTERMOST_SCOPE)
            return NULL;
    }
}

// Finds the name's place in the range, if it is there.
static bool find_in_range(const struct ptx_register_range *range, const char *name, uint32_t *number)
{
    *number = 0;
    if (!range->count)
        return string_equal(range->name, name);

    size_t length = strlen(name);
    size_t stem = stem_length(name, length);
    if (stem == length || strncmp(range->name, name, stem) != 0 || range->name[stem])
        return false;

    unsigned long suffix = strtoul(name + stem, NULL, 10);
    *number = (uint32_t)suffix;
    return suffix < range->count;
}

bool ptx_find_register(const struct ptx_body *body, const char *name, uint32_t *index)
{
    for (size_t i = 0; i < body->register_range_count; i++) {
        uint32_t number;
        if (find_in_range(&body->register_ranges[i], name, &number)) {
            *index = body->register_ranges[i].first + number;
            return true;
        }
    }
    return false;
}

static const struct ptx_variable *find_among(struct ptx_variable **list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (string_equal(list[i]->name, name))
            return list[i];
    return NULL;
}

const struct ptx_variable *ptx_find_variable(const struct ptx_function *function, const char *name)
{
    const struct ptx_variable *found = find_among(function->body->variables, function->body->variable_count, name);
    if (!found)
        found = find_among(function->parameters, function->parameter_count, name);
    return found ? found : name_map_find(&function->module->variable_names, name);
}
