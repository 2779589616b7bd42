// Shared memory is often one array of bytes that the kernel carves up. So the names come from the references and
// pointers that the block's threads hold, as well as from its __shared__ variables.
#include "device/reports/shared_names.h"

#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/reports/route_names.h"
#include "engine/blocks.h"
#include "engine/launch_state.h"
#include "engine/mbarriers.h"
#include "symbols/globals.h"

// A variable that is, refers to or points at something in shared memory.
struct shared_view {
    struct typed_place place;
    unsigned depth; // Of its routine. An outer one's names mean more than a helper's parameters.
};

static void add_views(struct shared_namer *namer, const struct naming *naming, const variable_list *variables,
                      unsigned depth)
{
    VEC_EACH(variable, *variables) {
        struct shared_view view = {.depth = depth};
        if (find_typed_place(naming, variable, &view.place) && in_window(view.place.address, SHARED_WINDOW))
            VEC_PUSH(namer->views, view);
    }
}

static void add_views_of_call(struct shared_namer *namer, struct thread thread, struct call_frame call)
{
    enum { MOST_INLINED = 256 };
    struct naming naming = {.thread = thread, .call = call, .arena = namer->arena};
    struct scope scope = scope_of_call(namer->draft->process, call);
    if (!scope.routine || !scope.function->module->debug)
        return;

    variable_list variables = {0};
    if (!namer->views.count) {
        scope_globals(scope, &variables);
        add_views(namer, &naming, &variables, 0);
    }

    for (; scope.routine; scope.routine = scope.routine->caller) {
        variables.count = 0;
        scope_variables(scope, &variables);
        add_views(namer, &naming, &variables, call.depth * MOST_INLINED + scope.routine->depth);
    }
    VEC_FREE(variables);
}

static bool is_at_same_op(const struct group *group, const struct warp *other)
{
    for (uint32_t i = 0; i < other->group_count; i++)
        if (other->groups[i].pc == group->pc)
            return true;
    return false;
}

struct shared_namer shared_namer_create(const struct draft *draft, const struct block *block, struct arena *arena)
{
    struct shared_namer namer = {.block = block, .arena = arena, .draft = draft};

    for (struct warp *warp = block->warps; warp < block->warps + block->cluster->launch->warps_per_block; warp++) {
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
            if (!group->lanes || (warp > block->warps && is_at_same_op(group, warp - 1)))
                continue;

            struct thread thread = {warp, first_lane(group->lanes)};
            struct call_frame call;
            for (bool more = thread_top_frame(thread, &call); more; more = warp_caller_frame(warp, &call))
                add_views_of_call(&namer, thread, call);
        }
    }
    return namer;
}

void shared_namer_release(struct shared_namer *namer)
{
    VEC_FREE(namer->views);
}

struct name_candidate {
    struct place_part part;
    const struct shared_view *view;
};

// The first of these that differs decides. A pointer may be indexed any distance, so it says least.
static bool is_better(struct name_candidate a, struct name_candidate b, uint64_t size)
{
    if (!b.view)
        return true;
    if ((a.part.size == size) != (b.part.size == size))
        return a.part.size == size;
    if (a.part.is_beyond_pointee != b.part.is_beyond_pointee && a.view->depth == b.view->depth)
        return !a.part.is_beyond_pointee;
    if (a.view->depth != b.view->depth)
        return a.view->depth < b.view->depth;
    if (a.view->place.is_pointer != b.view->place.is_pointer)
        return !a.view->place.is_pointer;
    return a.part.is_beyond_pointee && a.view->place.address > b.view->place.address;
}

static const char *name_by_views(const struct shared_namer *namer, struct memory_object object, uint64_t address,
                                 uint64_t size)
{
    struct name_candidate best = {0};
    VEC_EACH(view, namer->views) {
        if (view->place.address < object.start || view->place.address > address)
            continue;

        struct name_candidate candidate = {name_place_part(namer->arena, view->place, address, size), view};
        bool is_mere_byte = candidate.part.size == 1 && size > 1;
        if (candidate.part.name && !is_mere_byte && is_better(candidate, best, size))
            best = candidate;
    }
    return best.part.name;
}

// With no types to go by, a variable that holds nothing but barriers is an array of them.
static bool holds_only_mbarriers(const struct shared_namer *namer, struct memory_object object)
{
    union mbarrier state;
    for (uint64_t offset = 0; offset < object.size; offset += sizeof state)
        if (!mbarrier_look(namer->block->warps, object.start + offset, &state))
            return false;
    return true;
}

static const char *name_by_symbol(const struct shared_namer *namer, struct memory_object object, uint64_t address)
{
    struct shared_object shared = {0};
    launch_shared_object(namer->block->cluster->launch, address, &shared);
    object.name = shared.variable ? shared.variable->name : NULL;
    const char *name = object.name ? object_source_name(namer->draft, object) : "shared memory";

    uint64_t offset = address - object.start;
    if (object.size > sizeof(union mbarrier) && holds_only_mbarriers(namer, object))
        return arena_format(namer->arena, "%s[%lu]", name, offset / sizeof(union mbarrier));
    return offset ? arena_format(namer->arena, "%s+%lu", name, offset) : name;
}

const char *name_shared(const struct shared_namer *namer, uint64_t address, uint64_t size)
{
    struct dim3 owner = warp_shared_owner(namer->block->warps, &address);
    struct memory_object object = object_near(namer->draft, address);
    if (object.kind != OBJECT_SHARED)
        return arena_format(namer->arena, "0x%lx", address);

    const char *name = name_by_views(namer, object, address, size);
    if (!name)
        name = name_by_symbol(namer, object, address);

    if (dim3_equal(owner, namer->block->index))
        return name;
    return arena_format(namer->arena, "%s of block (%u,%u,%u)", name, owner.x, owner.y, owner.z);
}

const char *name_shared_by_type(const struct draft *draft, uint64_t address, uint64_t size, struct arena *arena)
{
    const struct block *block = draft->thread.warp->block;
    struct dim3 owner = warp_shared_owner(block->warps, &address);
    struct memory_object object = object_near(draft, address);
    if (object.kind != OBJECT_SHARED || !dim3_equal(owner, block->index))
        return NULL;

    struct shared_namer namer = shared_namer_create(draft, block, arena);
    const char *name = name_by_views(&namer, object, address, size);
    shared_namer_release(&namer);
    return name;
}
