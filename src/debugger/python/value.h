// A Python object, as the agent has described it (python/warpstep/agent/values.py).
//
// The agent never touches device memory, since that would take a CUDA call. It says where a tensor's elements lie, and
// warpstep reads them.
#pragma once

#include <jansson.h>

#include "debugger/array_numbers.h"
#include "debugger/value.h"

struct python_value {
    json_int_t handle; // The agent's number for it, until the program moves.
    const char *text, *type_name;
    const char *brief;                    // For a frame's one-line summary.
    uint64_t member_count, element_count; // One of them is zero.

    bool is_integer;
    int64_t integer;

    struct number_array numbers; // Its `number` is null unless this is an array that can be read on the device.
    bool shows_numbers;          // They are part of its text.

    struct number_array host_numbers; // The same for an array on the host, whose text is the agent's own.
};

struct value value_of_python(const struct frame *frame, const json_t *description, struct arena *arena);
// Appends the "values" of an answer.
void python_add_values(const struct frame *frame, const json_t *answer, struct arena *arena, value_list *values);

MUST_CHECK struct error *python_refuse_assignment(void);

// These do the work of debugger_find_numbers and debugger_point while a Python frame is selected.
MUST_CHECK struct error *python_find_numbers(struct debugger *debugger, const char *expression, struct arena *arena,
                                             struct number_array *array);
MUST_CHECK struct error *python_point(struct debugger *debugger, const char *expression, struct arena *arena,
                                      uint64_t *address, const struct type **type);

// Says where one element of an array is. The array may be on the device or on the host.
MUST_CHECK struct error *python_locate_element(struct debugger *debugger, const char *expression, struct arena *arena,
                                               uint64_t *address, const struct type **type);
