// What a kind of frame, and a kind of value, must be able to do. Device code has one pair of tables (device_frame.c and
// device_value.c), and host code has another (host/frame.c and host/value.c). Python has a third (python/). A new kind
// is added by writing its tables. No front end then needs to change.
//
// Unless a comment says otherwise, an operation is documented by the function of its name in frame.h or value.h.
#pragma once

#include "debugger/value.h"

struct frame_operations {
    bool evaluation_has_effects;
    bool variables_are_remote;

    void (*select)(const struct frame *frame);
    bool (*equal)(const struct frame *a, const struct frame *b); // Both have these operations.

    struct error *(*print)(const struct frame *frame, const char *expression, struct print_options options,
                           struct text *result, size_t *number); // The expression is not empty.
    struct error *(*display)(const struct frame *frame, const char *expression, char letter, struct text *result);
    struct error *(*assign)(const struct frame *frame, const char *assignment);
    struct error *(*describe_type)(const struct frame *frame, const char *expression, bool with_members,
                                   struct text *result);
    // Sets the value's operations and handle. Its frame, name and path are already set.
    struct error *(*evaluate)(const struct frame *frame, const char *expression, struct arena *arena,
                              struct value *value);

    bool (*summarize_arguments)(const struct frame *frame, struct arena *arena, argument_summary_list *arguments);
    bool (*has_variables)(const struct frame *frame, enum variable_group group);
    // Called only for a group that the frame has.
    void (*variables)(const struct frame *frame, enum variable_group group, struct arena *arena, value_list *values);

    // These may be null.
    struct error *(*check_variables)(const struct frame *frame);
    bool (*lacks_variable_information)(const struct frame *frame);
    bool (*returned_value)(const struct frame *frame, const struct stop *stop, struct value *value);
    bool (*ptx_instruction)(const struct frame *frame, struct text *text, unsigned *line);
    struct error *(*interpret)(const struct frame *frame, const char *command, struct text *output, bool *is_running);
};

struct value_operations {
    struct error *(*format)(const struct value *value, struct format format, struct text *text);
    void (*type_name)(const struct value *value, struct text *text);
    const struct type *(*type)(const struct value *value); // It may be null.
    bool (*address)(const struct value *value, uint64_t *address);
    bool (*can_watch_reads)(const struct value *value);
    struct error *(*assign)(struct value *value, const char *source, struct arena *arena);

    struct value_shape (*shape)(const struct value *value, struct arena *arena);
    bool (*members)(const struct value *value, uint64_t first, struct arena *arena, value_list *members);
    void (*elements)(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                     value_list *elements);

    bool (*is_array_or_pointer)(const struct value *value);
    // Completes a run whose `number` is set. The value's frame is selected meanwhile.
    struct error *(*measure_numbers)(const struct value *value, uint64_t limit, struct arena *arena,
                                     struct number_run *run);
};
