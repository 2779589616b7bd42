// An address is named by the pointer that it was computed from, since several pointers may lead to one place. Failing
// that, it is named by the variable that holds it.
#include "debugger/why/names.h"

#include "debugger/authors.h"
#include "debugger/why/numbers.h"
#include "debugger/why/records.h"
#include "debugger/why/sites.h"
#include "device/reports/route_names.h"
#include "engine/code.h"
#include "eval/bare_names.h"
#include "symbols/globals.h"
#include "symbols/triton/description.h"

// An optimised loop adds to its pointer at each turn, so the way back to a parameter can be long.
enum { MOST_ADDRESS_STEPS = 1 << 18, MOST_POINTERS_FOLLOWED = 4 };

// Variables in memory

static bool find_address(const struct why_record *record, const struct flow_call *call, struct location location,
                         uint64_t *address)
{
    const struct ptx_variable *storage = location.variable;
    if (location.kind != LOCATION_MEMORY || !storage)
        return false;

    struct image *image = record->kernel->image;
    if (storage->space == PTX_LOCAL || (storage->space == PTX_PARAM && !storage->function->is_kernel)) {
        const struct code *code = function_code(image_resolve_function(image, call->function));
        uint64_t offset_plus_one = (uintptr_t)number_map_get(&code->locals, (uintptr_t)storage);
        *address = call->frame_start + offset_plus_one - 1 + location.value;
        return offset_plus_one != 0;
    }

    pthread_mutex_lock(&lowering_lock);
    bool is_found = image_variable_address(image, storage, address);
    pthread_mutex_unlock(&lowering_lock);
    if (is_found)
        *address += location.value + (storage->space == PTX_SHARED ? SHARED_WINDOW : 0);
    return is_found;
}

static struct place_part name_in_variables(struct arena *arena, const struct why_record *record,
                                           const struct flow_call *call, const struct variable *variables, size_t count,
                                           struct flow_place place)
{
    for (size_t i = 0; i < count; i++) {
        struct typed_place whole = {variables[i].name, variables[i].type};
        if (!whole.name || !whole.type || !find_address(record, call, variables[i].location, &whole.address))
            continue;

        // Dynamic shared memory has no size, and ends before the first of the other shared variables.
        uint64_t size = whole.type->size;
        if (!size && variables[i].location.variable->space == PTX_SHARED)
            size = ((uint64_t)FIRST_STATIC_GRANULE << SHARED_GRANULE_BITS) - DYNAMIC_SHARED_START;
        if (place.address - whole.address < size)
            return name_place_part(arena, whole, place.address, place.size);
    }
    return (struct place_part){0};
}

// Looks in each of the user's frames that has a real call, from the reader's outwards.
static struct place_part name_in_frames(struct explanation *why, struct arena *arena, const struct why_record *record,
                                        const struct flow_node *reader, struct flow_place place)
{
    const struct why_site *site = site_of(why, reader);
    for (const struct flow_call *call = reader->call; call && site; call = call->caller, site = site->caller) {
        if (!site_is_in_users_call(site))
            continue;

        size_t count;
        const struct variable *variables = site_variables(why, site, &count);
        struct place_part part = name_in_variables(arena, record, call, variables, count, place);
        if (part.name)
            return part;
    }
    return (struct place_part){0};
}

bool is_users_local(struct explanation *why, const struct why_record *record, const struct flow_node *reader,
                    struct flow_place place)
{
    AUTO_ARENA struct arena arena = {0};
    return name_in_frames(why, &arena, record, reader, place).name != NULL;
}

// This takes in what the frames cannot see: the module's variables, and the parameters of a kernel that has inlined.
static struct place_part name_in_module(struct explanation *why, const struct why_record *record,
                                        const struct flow_node *reader, struct flow_place place)
{
    const struct why_site *site = site_of(why, reader);
    struct scope scope = site->scope;
    variable_list variables = {0};
    if (site_is_in_users_call(site))
        scope_variables(scope_outermost(scope), &variables);

    // A library would seem to use the dynamic shared memory of whichever of the user's kernels declares some.
    if (!scope_triton_kernel(scope) && (site->author == AUTHOR_USER || place.space != FLOW_IN_SHARED))
        scope_globals(scope, &variables);
    if (!scope_triton_kernel(scope) && !scope.function->module->debug) {
        VEC_EACH(each, *list_statics(scope)) {
            uint64_t start;
            struct location location = {LOCATION_MEMORY, .variable = each->storage};
            bool is_placed = find_address(record, reader->call, location, &start);
            if (is_placed && (!each->storage->size || place.address - start < each->storage->size))
                VEC_PUSH(variables, variable_of_static(scope, each));
        }
    }

    struct place_part part =
        name_in_variables(&why->arena, record, reader->call, variables.items, variables.count, place);
    VEC_FREE(variables);
    return part;
}

// Pointers

static struct error *name_access(struct explanation *why, struct why_record *record, struct flow_place accessor,
                                 struct flow_place place, unsigned pointers_left, struct place_part *part);

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

// Of a node's inputs with a role, the pointer is the one that is nearest to the address. The others are offsets.
static struct error *choose_pointer(struct explanation *why, struct why_record *record, const struct flow_node *node,
                                    enum flow_role role, uint64_t address, struct flow_input *chosen, bool *is_found)
{
    enum { MOST_INPUTS = 8 };
    struct flow_input inputs[MOST_INPUTS];
    size_t count = 0;
    for (size_t i = 0; i < node->input_count && count < MOST_INPUTS; i++)
        if (node->inputs[i].role == role && node->inputs[i].place.size == sizeof address)
            inputs[count++] = node->inputs[i];

    uint64_t nearest = address / 2;
    *is_found = false;
    for (size_t i = 0; i < count; i++) {
        struct flow_node source;
        TRY(record_trace(why, record, inputs[i].place, &source));
        if (source.has_value && distance(source.value, address) < nearest) {
            nearest = distance(source.value, address);
            *chosen = inputs[i];
            *is_found = true;
        }
    }
    return NULL;
}

static bool leads_to_objects(const struct type *type)
{
    return type && (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) && type->target->size;
}

static struct place_part name_through(struct explanation *why, const char *name, const struct type *type,
                                      uint64_t pointer, struct flow_place place)
{
    struct typed_place pointee = {name, type->target, pointer, type->kind == TYPE_POINTER};
    return name_place_part(&why->arena, pointee, place.address, place.size);
}

// Follows the address back, one operation at a time, to the first pointer that has a name.
static struct error *name_by_pointer(struct explanation *why, struct why_record *record, struct flow_node node,
                                     struct flow_place place, unsigned pointers_left, struct place_part *part)
{
    enum flow_role role = FLOW_ADDRESS;
    for (unsigned step = 0; step < MOST_ADDRESS_STEPS && node.call; step++, role = FLOW_DATA) {
        const struct why_site *site = site_of(why, &node);
        struct flow_input input;
        if (role == FLOW_DATA && only_moves(&node)) {
            input = node.inputs[0];
        } else {
            bool is_found;
            TRY(choose_pointer(why, record, &node, role, place.address, &input, &is_found));
            if (!is_found)
                return NULL;
        }

        if (is_in_memory(input.place) && pointers_left && !(site->is_lifted && input.place.space == FLOW_IN_LOCAL)) {
            struct place_part holder = {0};
            TRY(name_access(why, record, node.place, input.place, pointers_left - 1, &holder));
            if (holder.name && leads_to_objects(holder.type)) {
                *part = name_through(why, holder.name, holder.type, node.value, place);
                return NULL;
            }
        }

        const struct variable *variable = site_register_variable(why, site, input.reg);
        TRY(record_trace(why, record, input.place, &node));
        if (variable && leads_to_objects(variable->type) && node.has_value) {
            *part = name_through(why, variable->name, variable->type, node.value, place);
            return NULL;
        }
    }
    return NULL;
}

// `accessor` is the result of the operation that read or wrote the place.
static struct error *name_access(struct explanation *why, struct why_record *record, struct flow_place accessor,
                                 struct flow_place place, unsigned pointers_left, struct place_part *part)
{
    struct flow_node node;
    TRY(record_trace(why, record, accessor, &node));
    if (!node.call)
        return NULL;

    if (place.space != FLOW_IN_PARAMETERS)
        TRY(name_by_pointer(why, record, node, place, pointers_left, part));

    // Another block's shared memory is named as the same place in this one's would be.
    if (place.space == FLOW_IN_SHARED)
        place.address = SHARED_WINDOW + low_bits(place.address, SHARED_RANK_SHIFT);
    if (!part->name)
        *part = name_in_frames(why, &why->arena, record, &node, place);
    if (!part->name)
        *part = name_in_module(why, record, &node, place);
    return NULL;
}

static const char *name_by_address(struct explanation *why, struct flow_place place)
{
    switch (place.space) {
    case FLOW_IN_PARAMETERS:
        return arena_format(&why->arena, "the parameter at byte %lu", place.address - PARAMETER_WINDOW);
    case FLOW_IN_TENSOR_MEMORY:
        return "a cell of tensor memory";
    case FLOW_IN_SHARED:
        return arena_format(&why->arena, "shared memory at 0x%lx", place.address);
    default:
        return arena_format(&why->arena, "memory at 0x%lx", place.address);
    }
}

struct error *name_value(struct explanation *why, struct why_value *value)
{
    if (value->kind != VALUE_OF_MEMORY || value->name)
        return NULL;

    struct place_part part = {0};
    if (value->site)
        TRY(name_access(why, value->record, value->reader, value->place, MOST_POINTERS_FOLLOWED, &part));

    value->name = part.name ? part.name : name_by_address(why, value->place);
    value->is_by_address = !part.name;
    if (!part.name)
        return NULL;

    // Bytes are often only room for something else, and a float in an integer's place is there by a cast.
    bool is_cast = ptx_type_is_float(value->ptx_type) && part.type->kind != TYPE_FLOAT && type_is_scalar(part.type);
    const struct type *used_as = source_type_of(value->ptx_type, value->place.size);
    if (part.size == value->place.size && !is_cast)
        value->type = part.type;
    else if (used_as)
        value->name = arena_format(&why->arena, "*(%s *)&%s", used_as->name, part.name);
    else
        value->name = arena_format(&why->arena, "*(char (*)[%u])&%s", value->place.size, part.name);
    return NULL;
}

struct error *name_destination(struct explanation *why, const struct why_statement *store, const char **name)
{
    struct place_part part = {0};
    TRY(name_access(why, store->record, store->place, store->place, MOST_POINTERS_FOLLOWED, &part));
    *name = part.size == store->place.size ? part.name : NULL;
    return NULL;
}
