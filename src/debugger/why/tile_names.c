// The kernel computes with registers of its own, and only copies them into those that the description names. So a
// register stands for the variable that has been given a copy of it.
#include "debugger/why/tile_names.h"

#include "debugger/why/records.h"
#include "debugger/why/sites.h"
#include "ptx/flow.h"
#include "symbols/triton/description.h"
#include "symbols/triton/types.h"

// By register, the one that is copied into it.
static const uint32_t *find_sources(struct explanation *why, const struct ptx_function *function)
{
    uint32_t *sources = number_map_get(&why->tile_sources, (uintptr_t)function);
    if (sources)
        return sources;

    const struct ptx_body *body = function->body;
    sources = ARENA_ARRAY(&why->arena, uint32_t, body->register_count);
    memset(sources, 0xff, body->register_count * sizeof *sources);
    for (size_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        if (ptx_copies_register(instruction))
            sources[instruction->operands[0].index] = instruction->operands[1].index;
    }

    number_map_put(&why->tile_sources, (uintptr_t)function, sources);
    return sources;
}

static struct error *read_register(struct explanation *why, struct why_record *record, uint16_t thread, uint32_t reg,
                                   unsigned size, uint64_t time, struct flow_node *node)
{
    struct flow_place place;
    *node = (struct flow_node){0};
    if (!dataflow_kernel_register_place(record->flow, thread, reg, size, time, &place))
        return NULL;
    return record_trace(why, record, place, node);
}

static const char *subscript(struct explanation *why, const struct variable *tile, uint64_t position)
{
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s[", tile->name);
    for (const struct type *type = tile->type; type->kind == TYPE_ARRAY; type = type->target) {
        uint64_t stride = type->target->size / triton_element_type(type)->size;
        text_format(&name, "%s%lu", type == tile->type ? "" : ", ", position / stride % type->count);
    }
    return arena_format(&why->arena, "%s]", text_string(&name));
}

static struct error *name_as_held(struct explanation *why, const struct variable *variable, struct triton_holder holder,
                                  uint16_t thread, uint64_t time, struct why_value *value)
{
    // A loop may have given the register another value since it was copied.
    struct flow_node copy;
    TRY(read_register(why, value->record, thread, holder.element, value->place.size, time, &copy));
    if (!copy.has_value || copy.value != value->bits)
        return NULL;

    const char *name = variable->name;
    if (variable->type->kind == TYPE_ARRAY) {
        struct flow_node index;
        TRY(read_register(why, value->record, thread, holder.index, sizeof(uint32_t), time, &index));
        if (!index.has_value)
            return NULL;
        name = subscript(why, variable, index.value);
    }

    value->kind = VALUE_OF_VARIABLE;
    value->name = name;
    value->type = triton_element_type(variable->type);
    return NULL;
}

struct error *name_tile_element(struct explanation *why, uint32_t reg, uint16_t thread, uint64_t time,
                                struct why_value *value)
{
    const struct why_site *site = value->site;
    if (reg == FLOW_NO_REGISTER || site->caller || !scope_is_marked(site->scope))
        return NULL;

    const uint32_t *sources = find_sources(why, site->function);
    size_t count;
    const struct variable *variables = site_variables(why, site, &count);
    for (size_t i = 0; i < count && !value->name; i++) {
        if (variables[i].location.kind != LOCATION_TRITON)
            continue;

        const struct triton_value *held = variables[i].location.triton->value;
        for (size_t k = 0; k < held->holder_count && !value->name; k++)
            if (sources[held->holders[k].element] == reg)
                TRY(name_as_held(why, &variables[i], held->holders[k], thread, time, value));
    }
    return NULL;
}
