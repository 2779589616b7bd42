// One value of the stopped program, whether it belongs to device code or host code: a variable, the result of an
// expression, or a part of either.
//
// Each kind of value has its own table of operations (frame_operations.h). A value is a handle that may be copied. It
// is valid as long as its frame is, and as long as the arena that it was made with.
#pragma once

#include "debugger/frame.h"
#include "eval/format.h"

struct stop;

struct value {
    const struct value_operations *operations;
    struct frame frame;

    const char *name;
    const char *path;   // An expression that gives the same value in the frame, or null if none does.
    unsigned hidden_by; // How many inner variables of the same name hide this one. Then it has no path.
    bool is_parameter;
    bool is_shared;   // It is a variable in a block's shared memory.
    bool is_abridged; // Its text has already been cut to a length that can be shown.

    // Only the value's operations use this.
    union {
        const struct expression *expression;
        const struct host_value *host;
        const struct python_value *python;
    } handle;
};

typedef VEC(struct value) value_list;

// Getting values. The lists are appended to, and leave out what cannot be had.

// The value's name and path are the expression. On the device, this does not take assignments.
MUST_CHECK struct error *frame_evaluate(const struct frame *frame, const char *expression, struct arena *arena,
                                        struct value *value);

enum variable_group {
    VARIABLES_DECLARED,    // All of the function's that are in scope, innermost first. Parameters come last.
    VARIABLES_LOCAL,       // Those of them that are neither parameters nor shared.
    VARIABLES_ARGUMENTS,   // Those of them that are parameters.
    VARIABLES_SHARED,      // The function's and the module's variables in shared memory.
    VARIABLES_GLOBAL,      // The module's other variables.
    VARIABLES_COORDINATES, // threadIdx, blockIdx, blockDim and gridDim.
    VARIABLES_REGISTERS,   // The PTX registers that hold a value, with names such as "%r1".
};

// Whether a group applies to this frame at all. One that applies may still be empty.
bool frame_has_variables(const struct frame *frame, enum variable_group group);
// Whether listing variables asks another process, so that it is better not done only to count them.
bool frame_variables_are_remote(const struct frame *frame);
// Gives the reason, if the frame has variables that cannot be had now.
MUST_CHECK struct error *frame_check_variables(const struct frame *frame);
// Whether this is a device function that was built without -G.
bool frame_lacks_variable_information(const struct frame *frame);
void frame_variables(const struct frame *frame, enum variable_group group, struct arena *arena, value_list *values);
// If a device function has just returned to this frame at this stop, gives its result, named "(returned)".
bool frame_returned_value(const struct frame *frame, const struct stop *stop, struct value *value);

// If the stop ended a `finish` that has a result, formats it and gives its place in the history of values. Otherwise
// `number` gets zero. Call it once a stop, since it is what adds a device function's result to the history.
MUST_CHECK struct error *debugger_print_returned(struct debugger *debugger, const struct stop *stop,
                                                 struct text *result, size_t *number);

// Looking at a value, and changing it.

// A part that cannot be read is shown as such. gdb has already formatted a host value, so `format` does not apply.
MUST_CHECK struct error *value_format(const struct value *value, struct format format, struct text *text);
void value_type_name(const struct value *value, struct text *text);
// The type as device code describes it. Null for a value whose type is known only by its name.
const struct type *value_type(const struct value *value);
// The address to look at memory from: what a pointer points to, or else where the value is. False if there is none.
bool value_address(const struct value *value, uint64_t *address);
// Whether a watchpoint can stop at reads of it, as well as at changes.
bool value_can_watch_reads(const struct value *value);
// `source` is an expression of the value's frame. Afterwards, `value` shows what it has become.
MUST_CHECK struct error *value_assign(struct value *value, const char *source, struct arena *arena);

// A value's children. It has named members or numbered elements. An array may hold a billion elements, so they are
// listed by the page.

struct value_shape {
    bool has_children;
    bool members_are_counted; // Otherwise `member_count` is zero, and the members are known only by listing them.
    uint64_t member_count;
    uint64_t element_count;
    // A pointer to a struct has the members of the struct, and no elements of its own. This is how many structs lie
    // from there to the end of their object. value_elements lists them.
    uint64_t pointee_count;
};

struct value_shape value_shape(const struct value *value, struct arena *arena);

enum { MEMBERS_PER_PAGE = 1000 };

// Lists the members from `first` on. A host container does not say how long it is, so it comes a page at a time: this
// gives true if there may be more, from `first + MEMBERS_PER_PAGE` on.
bool value_members(const struct value *value, uint64_t first, struct arena *arena, value_list *members);
// The elements must be within the shape's `element_count` or `pointee_count`.
void value_elements(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                    value_list *elements);

// An array, or what a pointer points to, as a run of numbers.
struct number_run {
    const struct type *element; // It may be a row, or a vector of numbers.
    const struct type *number;
    uint64_t count; // Of the numbers, or zero if that is not known. Counting may give up at `limit`.
};

// The value must have a path.
MUST_CHECK struct error *value_measure_numbers(const struct value *value, uint64_t limit, struct arena *arena,
                                               struct number_run *run);

// Gives the path in a form that a member or a subscript can be put after. Null stays null.
const char *path_as_operand(const char *path, struct arena *arena);
