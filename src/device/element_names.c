// Names an address as the user would write it, through the variables of a stopped thread's frame.
#include "device/explain.h"

enum { DEEPEST_MEMBER = 2, BLIND_REACH = 1 << 20 };
enum likelihood { UNRELATED, NEAR, WITHIN_OBJECT, AT_START, IS_BASE };

struct search {
    struct thread thread;
    struct object object;
    uint64_t address, base;
    uint32_t size;
    struct arena arena;
    enum likelihood best;
    bool ambiguous;
    const char *name;
};

static enum likelihood likelihood_of(const struct search *search, uint64_t pointer)
{
    const struct object *object = &search->object;
    if (search->base && pointer == search->base)
        return IS_BASE;
    if (!object->kind)
        return search->address - pointer < BLIND_REACH ? NEAR : UNRELATED;
    return pointer == object->start ? AT_START : pointer - object->start < object->size ? WITHIN_OBJECT : UNRELATED;
}

static const struct member *member_at(const struct type *type, uint64_t offset)
{
    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count && !type->aggregate->is_union; i++)
        if (!members[i].bit_size && offset - members[i].offset < members[i].type->size)
            return &members[i];
    return NULL;
}

// Goes down to the part that the access covers. Gives null if it starts in the middle of a scalar.
static const char *name_part(struct search *search, const char *name, const struct type *type, uint64_t offset)
{
    while (offset || type->size > search->size) {
        const struct member *member = type->kind == TYPE_STRUCT ? member_at(type, offset) : NULL;
        if (member) {
            name = member->name ? arena_format(&search->arena, "%s.%s", name, member->name) : name;
            offset -= member->offset;
            type = member->type;
        } else if (type->kind == TYPE_ARRAY && type->target->size) {
            type = type->target;
            name = arena_format(&search->arena, "%s[%lu]", name, offset / type->size);
            offset %= type->size;
        } else {
            return offset ? NULL : name;
        }
    }
    return name;
}

// `name` is of an array of the type, or with `single` of one object.
static void offer(struct search *search, const char *name, const struct type *type, uint64_t start, bool single)
{
    enum likelihood likelihood = likelihood_of(search, start);
    int64_t offset = (int64_t)(search->address - start), size = (int64_t)type->size;
    if (!likelihood || likelihood < search->best || size <= 0 || type->kind == TYPE_VOID)
        return;
    int64_t index = offset / size - (offset % size < 0);
    if (single && index)
        return;
    name = name_part(search, single ? name : arena_format(&search->arena, "%s[%ld]", name, index), type,
                     (uint64_t)(offset - index * size));
    search->ambiguous = name ? likelihood == search->best : search->ambiguous;
    if (name && likelihood > search->best) {
        search->best = likelihood;
        search->name = name;
    }
}

static void visit_memory(struct search *search, const char *name, const struct type *type, uint64_t address,
                         unsigned depth);

static void visit_members(struct search *search, const char *prefix, const struct type *type, uint64_t address,
                          unsigned depth)
{
    size_t count = 0;
    const struct member *members =
        type->kind == TYPE_STRUCT && depth < DEEPEST_MEMBER ? type_members(type, &count) : NULL;
    for (const struct member *member = members; count && member < members + count; member++) {
        if (member->name)
            visit_memory(search, arena_format(&search->arena, "%s%s", prefix, member->name), member->type,
                         address + member->offset, depth + 1);
        else
            visit_members(search, prefix, member->type, address + member->offset, depth);
    }
}

static void visit_pointer(struct search *search, const char *name, const struct type *type, uint64_t value,
                          unsigned depth)
{
    bool refers = type->kind == TYPE_REFERENCE;
    offer(search, name, type->target, value, refers);
    visit_members(search, string_equal(name, "this") ? "" : arena_format(&search->arena, refers ? "%s." : "%s->", name),
                  type->target, value, depth);
}

static void visit_memory(struct search *search, const char *name, const struct type *type, uint64_t address,
                         unsigned depth)
{
    uint64_t value;
    if (!depth && type->kind != TYPE_ARRAY)
        offer(search, name, type, address, true);
    if (type->kind == TYPE_ARRAY && (!depth || address == search->base))
        offer(search, name, type->target, address, false);
    else if (type->kind == TYPE_STRUCT)
        visit_members(search, arena_format(&search->arena, "%s.", name), type, address, depth);
    else if ((type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) &&
             thread_read_memory(search->thread, address, &value, sizeof value))
        visit_pointer(search, name, type, value, depth);
}

static void visit_variable(struct search *search, const struct variable *variable, struct call_frame call)
{
    struct warp *warp = search->thread.warp;
    struct image *image = kernel_describe(launch_describe(warp_launch(warp))->kernel)->image;
    const struct location *location = &variable->location;
    uint64_t values[WARP_SIZE];
    if (!variable->name || !variable->type)
        return;
    if (location->kind == LOCATION_MEMORY && location->variable &&
        warp_variable_address(warp, call.id, location->variable, values)) {
        visit_memory(search, variable->name, variable->type, values[0] + location->value, 0);
    } else if (location->kind == LOCATION_REGISTER &&
               (variable->type->kind == TYPE_POINTER || variable->type->kind == TYPE_REFERENCE) &&
               image_register_state(image, call.function, call.instruction, location->reg) == REGISTER_READY) {
        warp_read_register(warp, call.id, location->reg, values);
        visit_pointer(search, variable->name, variable->type, values[search->thread.lane], 0);
    }
}

bool name_element(struct draft *draft, struct object object, uint64_t address, uint32_t size, uint64_t base,
                  struct text *name)
{
    struct call_frame call;
    struct scope scope = user_scope(draft->process->device, draft->thread, &call);
    if (!scope.routine || !scope.function->module->debug)
        return false;
    struct search search = {draft->thread, object, address, base, size};
    variable_list variables = {0};
    struct variable global;
    scope_variables(scope, &variables);
    if (object.name && object.kind != OBJECT_STACK &&
        scope_find_global(scope, variable_name(draft, object.name), &global))
        VEC_PUSH(variables, global);
    VEC_EACH(variable, variables)
        visit_variable(&search, variable, call);
    VEC_FREE(variables);
    // Any name for an object is a true one, but of two null pointers only one is to blame.
    bool named = search.name && !(search.ambiguous && search.best == NEAR);
    text_add(name, named ? search.name : "");
    arena_release(&search.arena);
    return named;
}

const char *name_unassigned(const struct draft *draft)
{
    struct call_frame call;
    struct scope scope = user_scope(draft->process->device, draft->thread, &call);
    variable_list variables = {0};
    const char *name = NULL;
    unsigned count = 0;
    if (scope.routine)
        scope_variables(scope, &variables);
    VEC_EACH(variable, variables) {
        if (variable->location.kind == LOCATION_REGISTER &&
            check_is_unassigned(draft->thread, call.id, variable->location.reg)) {
            name = variable->name;
            count++;
        }
    }
    VEC_FREE(variables);
    return count == 1 ? name : NULL;
}
