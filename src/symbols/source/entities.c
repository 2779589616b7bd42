// Keeps the tree of entities, and the table of their names.
#include "symbols/source/entities.h"

#include "symbols/source/entity_reader.h"

// Specializations are kept under a null scope.
static uint64_t key_of(const struct entity *scope, const struct lexeme *name)
{
    const uint64_t identity[] = {(uintptr_t)(scope && scope->original ? scope->original : scope),
                                 hash_bytes(name->text, name->length)};
    return hash_bytes(identity, sizeof identity);
}

const struct namesake *entities_named(const struct entity_index *index, const struct entity *scope,
                                      const struct lexeme *name)
{
    return number_map_get(&index->names, key_of(scope, name));
}

const struct namesake *specializations_named(const struct entity_index *index, const struct lexeme *name)
{
    return entities_named(index, NULL, name);
}

void entity_enter(struct entity_index *index, const struct entity *scope, struct entity *entity)
{
    struct namesake *namesake = ARENA_NEW(index->arena, struct namesake);
    *namesake = (struct namesake){entities_named(index, scope, entity->name), entity};
    number_map_put(&index->names, key_of(scope, entity->name), namesake);
}

struct entity *entity_add(struct entity_index *index, struct entity *parent, struct entity prototype)
{
    struct entity *entity = arena_copy(index->arena, &prototype, sizeof prototype);
    entity->parent = parent;
    if (parent->last_child)
        parent->last_child->next_sibling = entity;
    else
        parent->first_child = entity;
    parent->last_child = entity;

    if (!entity->name || entity->is_unlisted)
        return entity;

    if (is_template_parameter(entity))
        entity_enter(index, parent, entity);
    else if (entity->is_specialization)
        entity_enter(index, NULL, entity);
    else if (is_empty_range(entity->qualifier))
        entity_enter(index, entity_owner(entity), entity);
    return entity;
}

struct entity *entity_owner(const struct entity *entity)
{
    struct entity *owner = entity->parent;
    while (owner && owner->kind == ENTITY_HEAD)
        owner = owner->parent;
    return owner;
}

const struct entity *entity_head(const struct entity *entity)
{
    bool has_head = entity->parent && entity->parent->kind == ENTITY_HEAD && !is_template_parameter(entity);
    return has_head ? entity->parent : NULL;
}

void entity_index_build(struct entity_index *index, struct lexeme_range lexemes, struct arena *arena)
{
    *index = (struct entity_index){arena, ARENA_NEW(arena, struct entity)};
    *index->global = (struct entity){ENTITY_NAMESPACE, .extent = lexemes, .original = index->global};
    read_statements(&(struct entity_reader){index, index->global}, lexemes);
}

void entity_index_release(struct entity_index *index)
{
    number_map_release(&index->names);
}

static struct entity *child_around(const struct entity *scope, const struct lexeme *lexeme)
{
    for (struct entity *child = scope->first_child; child; child = child->next_sibling)
        if (child->kind <= ENTITY_HEAD && child->extent.first <= lexeme && lexeme < child->extent.end)
            return child;
    return NULL;
}

struct entity *scope_around(struct entity_index *index, const struct lexeme *lexeme)
{
    enum { DEEPEST_SCOPE = 1000 };
    struct entity *scope = index->global;
    for (unsigned depth = 0; depth < DEEPEST_SCOPE; depth++) {
        if (scope->kind == ENTITY_FUNCTION)
            read_function(index, scope);
        struct entity *child = child_around(scope, lexeme);
        if (!child)
            return scope;
        scope = child;
    }
    index->is_too_deep = true;
    return scope;
}
