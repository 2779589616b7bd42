// A pointer as the array that it points into.
#include "eval/tree.h"

// How many bytes lie between an address and the end of its object. Zero if that is not known.
static uint64_t bytes_to_end(struct thread thread, uint64_t address)
{
    struct launch *launch = warp_launch(thread.warp);
    struct shared_object shared;
    if (in_window(address, SHARED_WINDOW))
        return launch_shared_object(launch, address, &shared) && address - shared.start < shared.size
                   ? shared.start + shared.size - address
                   : 0;
    const struct region *region = launch_region(launch, address);
    return region ? region->start + region->size - address : 0;
}

const struct expression *expression_elements(const struct expression *expression, struct subject subject,
                                             struct arena *arena)
{
    const struct type *type = expression->type;
    if (type->kind == TYPE_ARRAY && type->count)
        return expression;
    if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) || !type->target->size ||
        type->target->kind == TYPE_VOID || type->target->kind == TYPE_FUNCTION || !subject.thread.warp)
        return NULL;
    uint64_t address;
    struct error *unknown = expression_scalar(expression, subject, &address);
    bool readable = !unknown && thread_read_memory(subject.thread, address, &(char){0}, 1);
    error_free(unknown);
    if (!readable)
        return NULL;
    const struct builder *builder = &(struct builder){.arena = arena};
    uint64_t count = MAX(bytes_to_end(subject.thread, address) / type->target->size, 1);
    return make_node(builder, (struct expression){NODE_MEMORY,
                                                  type_derive(arena, TYPE_ARRAY, type->target, count),
                                                  {make_constant(builder, type_builtin("unsigned long"), address)}});
}
