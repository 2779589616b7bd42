// Reads the declarator at the end of a type's description.
#include "debugger/host/type_text.h"

#include "base/text.h"

// Such a description starts as "type = class thrust::VERSION::device_vector<float, ...".
static enum thrust_class thrust_class_of(const char *description)
{
    AUTO_FREE char *name = strndup(description, strcspn(description, "<{"));
    if (!strstr(name, "class thrust::") || strstr(name, " : "))
        return NOT_THRUST;

    if (ends_with(name, "::device_vector"))
        return THRUST_DEVICE_VECTOR;
    if (ends_with(name, "::host_vector"))
        return THRUST_HOST_VECTOR;
    return ends_with(name, "::device_ptr") ? THRUST_DEVICE_POINTER : NOT_THRUST;
}

struct type_form type_form_of(const char *description)
{
    // A class is spelt out, and its members say nothing of the whole.
    const char *class_end = strrchr(description, '}');
    const char *declarator = class_end ? class_end : description;
    size_t length = strcspn(declarator, "[");

    // In "int *[4]" the array comes first, and in "int (*)[4]" the pointer does.
    const char *bracket = memchr(declarator, '(', length);
    bool has_inner_pointer = bracket && strcspn(bracket, "*") < strcspn(bracket, ")");
    bool has_inner_array = bracket && strcspn(bracket, "[") < strcspn(bracket, ")");
    bool is_array = declarator[length] && (!has_inner_pointer || has_inner_array);

    struct type_form form = {.is_known = *description != 0,
                             .is_pointer = !is_array && memchr(declarator, '*', length),
                             .is_array = is_array,
                             .is_reference = memchr(declarator, '&', length) != NULL};
    if (!form.is_pointer && !form.is_array)
        form.thrust_class = thrust_class_of(description);
    return form;
}
