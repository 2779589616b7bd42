// The form of a host type, as far as it can be read from gdb's description of it.
#pragma once

#include <stdbool.h>

// This command describes a type without typedefs, and without the methods that would make it long.
#define DESCRIBE_TYPE_COMMAND "ptype/rmt "

enum thrust_class { NOT_THRUST, THRUST_DEVICE_VECTOR, THRUST_HOST_VECTOR, THRUST_DEVICE_POINTER };

// A reference has the form of what it refers to.
struct type_form {
    bool is_known; // The description is not empty.
    bool is_pointer;
    bool is_array;
    bool is_reference;
    enum thrust_class thrust_class; // Of the type itself, and not of what it points to or holds.
};

struct type_form type_form_of(const char *description);
