// Host values as data, which gdb calls *variable objects*. Such an object can be opened to list its children, and can
// be assigned to. Everything here is valid until the program moves.
#pragma once

#include "debugger/host/gdb_frame.h"

struct debugger;
struct expression;

struct host_value {
    const char *name;
    const char *value; // As gdb has formatted it.
    const char *type;
    struct host_frame frame;
    const char *handle; // gdb's name for the variable object, or null if there is none.
    bool is_parameter;
    const struct expression *node; // Set if a presenter has a part in it. Then only its name need be set besides.

    bool is_array;
    uint64_t children; // With `has_more`, this is a lower bound.
    bool has_more;
    uint64_t device_address; // Set for a pointer into device memory, whose children are the elements there.
};

struct host_values {
    const struct host_value *items;
    size_t count;
};

// These three leave the list empty if they fail at the start.

// The arguments have no handles, and show a struct or an array as "...".
MUST_CHECK struct error *host_list_arguments(struct debugger *debugger, const struct host_frame *frame,
                                             struct host_values *list);
// Lists the arguments and the locals, apart from those that an inner one hides.
MUST_CHECK struct error *host_list_variables(struct debugger *debugger, const struct host_frame *frame,
                                             struct host_values *list);
// Lists no more than MEMBERS_PER_PAGE.
MUST_CHECK struct error *host_list_children(struct debugger *debugger, const struct host_value *parent, uint64_t first,
                                            uint64_t wanted, struct host_values *list);

// The expression may read and write device memory. It may call functions unless a kernel is stopped.
MUST_CHECK struct error *host_evaluate(struct debugger *debugger, const struct host_frame *frame,
                                       const char *expression, const struct host_value **value);
// An object for text that needs no rewriting, or null if gdb cannot make one.
const struct host_value *host_object_for(struct debugger *debugger, const struct host_frame *frame, const char *text);
// `result` gets the value as it has become.
MUST_CHECK struct error *host_assign(struct debugger *debugger, const struct host_value *target, const char *source,
                                     const char **result);
