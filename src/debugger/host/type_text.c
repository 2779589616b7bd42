// Reads the declarator at the end of a type's description.
#include "debugger/host/type_text.h"

#include "base/text.h"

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

    return (struct type_form){.is_known = *description != 0,
                              .is_pointer = !is_array && memchr(declarator, '*', length),
                              .is_array = is_array,
                              .is_reference = memchr(declarator, '&', length) != NULL};
}
