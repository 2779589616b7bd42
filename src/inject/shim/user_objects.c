// Counts the references to user objects, and runs their destructors.
#include "inject/shim/user_objects.h"

#include "inject/shim/handles.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"

void user_object_retain(struct user_object *object, uint64_t count)
{
    SHIM_LOCKED;
    if (handle_is(HANDLE_USER_OBJECT, object))
        object->count += count;
}

// If these were the last references, `destructor` is set. A program that releases more than it has can have destroyed
// an object under a graph.
static enum status drop_references(struct user_object *object, uint64_t count, struct stream_host_call *destructor)
{
    SHIM_LOCKED;
    REQUIRE(handle_is(HANDLE_USER_OBJECT, object) && count <= object->count, INVALID_VALUE);
    object->count -= count;
    if (object->count)
        return SUCCESS;

    *destructor = (struct stream_host_call){.function = object->destructor, .data = object->data};
    handle_free(object);
    return SUCCESS;
}

enum status user_object_release(struct user_object *object, uint64_t count)
{
    struct stream_host_call destructor = {0};
    CHECK(drop_references(object, count, &destructor));
    if (!destructor.function)
        return SUCCESS;

    struct work_item work = host_call_work(destructor);
    return stream_run_apart(&work);
}

void shares_add_copies(share_list *shares, const share_list *other)
{
    VEC_EACH(share, *other) {
        user_object_retain(share->object, share->count);
        VEC_PUSH(*shares, *share);
    }
}

void shares_release(share_list *shares)
{
    VEC_EACH(share, *shares)
        user_object_release(share->object, share->count);
    VEC_FREE(*shares);
}

// This is a host function, so it is on the right thread for destructors already.
static void release_in_turn(void *data)
{
    AUTO_FREE share_list *shares = data;
    VEC_EACH(share, *shares) {
        struct stream_host_call destructor = {0};
        drop_references(share->object, share->count, &destructor);
        if (destructor.function)
            destructor.function(destructor.data);
    }
    VEC_FREE(*shares);
}

enum status shares_release_in_stream(share_list shares, CUstream stream)
{
    if (!shares.count)
        return SUCCESS;

    share_list *kept = NEW(share_list);
    *kept = shares;
    return stream_call_host(stream, (struct stream_host_call){.function = release_in_turn, .data = kept});
}
