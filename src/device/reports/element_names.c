// The search visits each variable in scope, and the members that can be reached from it. Every pointer and array among
// them offers a name for the element. The one that is most likely to be what the code used wins.
#include "device/reports/element_names.h"

#include "device/reports/places.h"
#include "engine/traps.h"
#include "symbols/globals.h"
#include "symbols/types.h"
#include "symbols/variables.h"

enum {
    DEEPEST_MEMBER = 2,
    BLIND_REACH = 1 << 20, // With no object to go by, a pointer up to this far below the address may be its source.
};

// How well a pointer explains the address, from worst to best.
enum likelihood {
    LIKELIHOOD_NONE,
    LIKELIHOOD_NEAR,
    LIKELIHOOD_WITHIN_OBJECT,
    LIKELIHOOD_AT_OBJECT_START,
    LIKELIHOOD_IS_BASE,
};

struct name_search {
    struct thread thread;
    struct accessed_element element;
    struct arena arena;

    const char *best_name;
    enum likelihood best;
    bool is_tied; // Another name is as likely as the best.
};

// Offering names

static enum likelihood likelihood_of(const struct accessed_element *element, uint64_t pointer)
{
    const struct memory_object *object = &element->object;
    if (element->base && pointer == element->base)
        return LIKELIHOOD_IS_BASE;
    if (object->kind == OBJECT_NONE)
        return element->address - pointer < BLIND_REACH ? LIKELIHOOD_NEAR : LIKELIHOOD_NONE;
    if (pointer == object->start)
        return LIKELIHOOD_AT_OBJECT_START;
    return pointer - object->start < object->size ? LIKELIHOOD_WITHIN_OBJECT : LIKELIHOOD_NONE;
}

// A union's members and bit fields are passed over, since an offset does not single them out.
static const struct member *find_member_at(const struct type *type, uint64_t offset)
{
    size_t count;
    const struct member *members = type_members(type, &count);
    if (!count || type->aggregate->is_union)
        return NULL;

    for (size_t i = 0; i < count; i++)
        if (!members[i].bit_size && offset - members[i].offset < members[i].type->size)
            return &members[i];
    return NULL;
}

// Goes down through members and elements to the part that the access covers. Gives null if the access starts in the
// middle of a scalar.
static const char *name_part(struct name_search *search, const char *name, const struct type *type, uint64_t offset)
{
    while (offset || type->size > search->element.size) {
        const struct member *member = type->kind == TYPE_STRUCT ? find_member_at(type, offset) : NULL;
        if (member) {
            if (member->name)
                name = arena_format(&search->arena, "%s.%s", name, member->name);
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

static int64_t divide_rounding_down(int64_t dividend, int64_t divisor)
{
    int64_t quotient = dividend / divisor;
    return dividend % divisor < 0 ? quotient - 1 : quotient;
}

enum offered_shape { ONE_OBJECT, ARRAY_OF_OBJECTS };

// Offers the name of something that lies at `start`, and is one object of the type or an array of them.
static void offer(struct name_search *search, const char *name, const struct type *type, uint64_t start,
                  enum offered_shape shape)
{
    enum likelihood likelihood = likelihood_of(&search->element, start);
    int64_t size = (int64_t)type->size;
    if (likelihood == LIKELIHOOD_NONE || likelihood < search->best || size <= 0 || type->kind == TYPE_VOID)
        return;

    int64_t offset = (int64_t)(search->element.address - start);
    int64_t index = divide_rounding_down(offset, size);
    if (shape == ARRAY_OF_OBJECTS)
        name = arena_format(&search->arena, "%s[%ld]", name, index);
    else if (index != 0)
        return;

    name = name_part(search, name, type, (uint64_t)(offset - index * size));
    if (!name)
        return;

    search->is_tied = likelihood == search->best;
    if (likelihood > search->best) {
        search->best = likelihood;
        search->best_name = name;
    }
}

// Visiting variables. `depth` counts the members that have been gone through.

static bool is_pointer_or_reference(const struct type *type)
{
    return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}

static void visit_memory(struct name_search *search, const char *name, const struct type *type, uint64_t address,
                         unsigned depth);

static void visit_members(struct name_search *search, const char *prefix, const struct type *type, uint64_t address,
                          unsigned depth)
{
    if (type->kind != TYPE_STRUCT || depth >= DEEPEST_MEMBER)
        return;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++) {
        const struct member *member = &members[i];
        if (member->name) {
            const char *name = arena_format(&search->arena, "%s%s", prefix, member->name);
            visit_memory(search, name, member->type, address + member->offset, depth + 1);
        } else {
            // The members of a base class or an anonymous struct are named as the outer struct's own.
            visit_members(search, prefix, member->type, address + member->offset, depth);
        }
    }
}

static void visit_pointer(struct name_search *search, const char *name, const struct type *type, uint64_t value,
                          unsigned depth)
{
    bool is_reference = type->kind == TYPE_REFERENCE;
    offer(search, name, type->target, value, is_reference ? ONE_OBJECT : ARRAY_OF_OBJECTS);

    const char *prefix = "";
    if (!string_equal(name, "this"))
        prefix = arena_format(&search->arena, "%s%s", name, is_reference ? "." : "->");
    visit_members(search, prefix, type->target, value, depth);
}

static void visit_memory(struct name_search *search, const char *name, const struct type *type, uint64_t address,
                         unsigned depth)
{
    // A member is reached by name_part from the whole that holds it. An array member is offered by itself only if it is
    // what the code indexed, since then the index may have left it.
    bool is_variable = depth == 0;
    if (type->kind == TYPE_ARRAY) {
        if (is_variable || address == search->element.base)
            offer(search, name, type->target, address, ARRAY_OF_OBJECTS);
        return;
    }
    if (is_variable)
        offer(search, name, type, address, ONE_OBJECT);

    uint64_t value;
    if (type->kind == TYPE_STRUCT)
        visit_members(search, arena_format(&search->arena, "%s.", name), type, address, depth);
    else if (is_pointer_or_reference(type) && thread_read_memory(search->thread, address, &value, sizeof value))
        visit_pointer(search, name, type, value, depth);
}

static void visit_variable(struct name_search *search, const struct variable *variable, struct call_frame call)
{
    struct warp *warp = search->thread.warp;
    const struct location *location = &variable->location;
    if (!variable->name || !variable->type)
        return;

    uint64_t values[WARP_SIZE];
    if (location->kind == LOCATION_MEMORY) {
        if (location->variable && warp_variable_address(warp, call.id, location->variable, values))
            visit_memory(search, variable->name, variable->type, values[0] + location->value, 0);
        return;
    }

    // A register has no address, so only a pointer in one can lead to the element.
    if (location->kind != LOCATION_REGISTER || !is_pointer_or_reference(variable->type))
        return;
    struct image *image = kernel_describe(launch_describe(warp_launch(warp))->kernel)->image;
    if (image_register_state(image, call.function, call.instruction, location->reg) != REGISTER_READY)
        return;

    warp_read_register(warp, call.id, location->reg, values);
    visit_pointer(search, variable->name, variable->type, values[search->thread.lane], 0);
}

// The candidates are the variables in scope, and the object itself if it is a global variable.
static void list_candidates(const struct draft *draft, struct scope scope, struct memory_object object,
                            variable_list *variables)
{
    scope_variables(scope, variables);

    struct variable global;
    if (object.name && object.kind != OBJECT_STACK &&
        scope_find_global(scope, object_source_name(draft, object), &global))
        VEC_PUSH(*variables, global);
}

bool name_element(const struct draft *draft, struct accessed_element element, struct text *name)
{
    struct call_frame call;
    struct scope scope = find_user_scope(draft->process, draft->thread, &call);
    if (!scope.routine || !scope.function->module->debug)
        return false;

    struct name_search search = {.thread = draft->thread, .element = element};
    variable_list variables = {0};
    list_candidates(draft, scope, element.object, &variables);
    VEC_EACH(variable, variables)
        visit_variable(&search, variable, call);
    VEC_FREE(variables);

    // Any name for an object is a true one, but of two null pointers only one is to blame.
    bool is_guess = search.is_tied && search.best == LIKELIHOOD_NEAR;
    bool is_named = search.best_name && !is_guess;
    if (is_named)
        text_add(name, search.best_name);

    arena_release(&search.arena);
    return is_named;
}

const char *name_unassigned_variable(const struct draft *draft)
{
    struct call_frame call;
    struct scope scope = find_user_scope(draft->process, draft->thread, &call);
    if (!scope.routine)
        return NULL;

    variable_list variables = {0};
    scope_variables(scope, &variables);

    const char *name = NULL;
    unsigned count = 0;
    VEC_EACH(variable, variables) {
        const struct location *location = &variable->location;
        if (location->kind == LOCATION_REGISTER && check_is_unassigned(draft->thread, call.id, location->reg)) {
            name = variable->name;
            count++;
        }
    }

    VEC_FREE(variables);
    return count == 1 ? name : NULL;
}
