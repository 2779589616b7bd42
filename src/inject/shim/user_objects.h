// User objects, by which a program learns when no graph needs one of its resources any more.
#pragma once

#include "inject/shim/work.h"

struct user_object {
    CUhostFn destructor;
    void *data;
    uint64_t count; // Of the program's references and those of graphs, together.
};

// Several references to one object.
struct object_share {
    struct user_object *object;
    uint64_t count;
};

typedef VEC(struct object_share) share_list;

void user_object_retain(struct user_object *object, uint64_t count);

// As with a real driver, the destructor runs on the thread of host functions.
enum status user_object_release(struct user_object *object, uint64_t count);

// Gives the list references of its own to all that `other` has.
void shares_add_copies(share_list *shares, const share_list *other);
void shares_release(share_list *shares);

// Takes the list over, and releases it once the stream has come this far.
enum status shares_release_in_stream(share_list shares, CUstream stream);
