// Both APIs: user objects, and the references that graphs have to them.
#include <limits.h>

#include "inject/shim/calls.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"

static bool is_valid_count(unsigned count)
{
    return count && count <= INT_MAX;
}

BOTH_APIS(cudaUserObjectCreate, cuUserObjectCreate,
          (struct user_object * *object, void *data, CUhostFn destructor, unsigned count, unsigned flags),
          (object, data, destructor, count, flags))
{
    REQUIRE(object && destructor && is_valid_count(count), INVALID_VALUE);
    REQUIRE(flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, INVALID_VALUE);

    *object = handle_new(HANDLE_USER_OBJECT, sizeof **object);
    **object = (struct user_object){destructor, data, count};
    return SUCCESS;
}

BOTH_APIS(cudaUserObjectRetain, cuUserObjectRetain, (struct user_object * object, unsigned count), (object, count))
{
    REQUIRE(handle_is(HANDLE_USER_OBJECT, object) && is_valid_count(count), INVALID_VALUE);
    user_object_retain(object, count);
    return SUCCESS;
}

BOTH_APIS(cudaUserObjectRelease, cuUserObjectRelease, (struct user_object * object, unsigned count), (object, count))
{
    REQUIRE(is_valid_count(count), INVALID_VALUE);
    return user_object_release(object, count);
}

// Gives null if the graph has no references to the object.
static struct object_share *find_share(const struct shim_graph *graph, const struct user_object *object)
{
    VEC_EACH(share, graph->objects)
        if (share->object == object)
            return share;
    return NULL;
}

BOTH_APIS(cudaGraphRetainUserObject, cuGraphRetainUserObject,
          (struct shim_graph * graph, struct user_object *object, unsigned count, unsigned flags),
          (graph, object, count, flags))
{
    REQUIRE(is_plain_graph(graph) && handle_is(HANDLE_USER_OBJECT, object), INVALID_VALUE);
    REQUIRE(is_valid_count(count) && flags <= CU_GRAPH_USER_OBJECT_MOVE, INVALID_VALUE);
    if (flags != CU_GRAPH_USER_OBJECT_MOVE)
        user_object_retain(object, count);

    struct object_share *share = find_share(graph, object);
    if (share)
        share->count += count;
    else
        VEC_PUSH(graph->objects, {object, count});
    return SUCCESS;
}

BOTH_APIS(cudaGraphReleaseUserObject, cuGraphReleaseUserObject,
          (struct shim_graph * graph, struct user_object *object, unsigned count), (graph, object, count))
{
    REQUIRE(is_plain_graph(graph) && is_valid_count(count), INVALID_VALUE);
    struct object_share *share = find_share(graph, object);
    REQUIRE(share && count <= share->count, INVALID_VALUE);

    share->count -= count;
    if (!share->count)
        VEC_REMOVE(graph->objects, (size_t)(share - graph->objects.items));
    return user_object_release(object, count);
}
