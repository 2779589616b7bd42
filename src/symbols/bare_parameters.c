// Without -G, a kernel's parameters have no names, but its mangled name still has their types. Where that says too
// little, a parameter's type is guessed from its PTX declaration.
#include "symbols/bare_parameters.h"

#include "symbols/names.h"

// One parameter as the demangler spells it, such as "float const*". Gives null unless it is one of C++'s own types, or
// a pointer. A pointer to any other type becomes void *.
static const struct type *parse_spelling(struct arena *arena, const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;

    if (length && text[length - 1] == '*') {
        const struct type *target = parse_spelling(arena, text, length - 1);
        return type_pointer_to(arena, target ? target : type_builtin("void"));
    }

    const char *name = arena_string(arena, text, length);
    if (ends_with(name, " const"))
        return parse_spelling(arena, text, length - strlen("const"));
    return type_builtin(skip_spaces(name));
}

// The comma or parenthesis that ends one parameter of a signature.
static const char *find_parameter_end(const char *text)
{
    for (int depth = 0; *text; text++) {
        if (depth == 0 && (*text == ',' || *text == ')'))
            break;
        if (*text == '<' || *text == '(')
            depth++;
        else if (*text == '>' || *text == ')')
            depth--;
    }
    return text;
}

// Gives how many parameters the mangled name has, and the types of those that there is room for.
static size_t read_signature(struct arena *arena, const char *mangled, const struct type **types, size_t room)
{
    AUTO_FREE char *signature = demangle(mangled);
    AUTO_FREE char *name = demangle_briefly(mangled);
    const char *name_start = strstr(signature, name);
    if (!name_start)
        return 0;

    size_t count = 0;
    for (const char *separator = name_start + strlen(name); *separator == '(' || *separator == ','; count++) {
        const char *start = separator + 1;
        separator = find_parameter_end(start);
        if (count < room)
            types[count] = parse_spelling(arena, start, (size_t)(separator - start));
    }
    return count;
}

static const struct type *unsigned_type_of_size(uint64_t size)
{
    if (size <= 1)
        return type_builtin("unsigned char");
    if (size == 2)
        return type_builtin("unsigned short");
    return type_builtin(size <= 4 ? "unsigned int" : "unsigned long");
}

static const struct type *type_of_storage(struct arena *arena, const struct ptx_variable *parameter)
{
    if (parameter->type == PTX_F32)
        return type_builtin("float");
    if (parameter->type == PTX_F64)
        return type_builtin("double");
    if (!parameter->is_array && parameter->size <= 8)
        return unsigned_type_of_size(parameter->size);

    uint64_t element_size = parameter->size % 4 == 0 ? 4 : 1;
    return type_array_of(arena, unsigned_type_of_size(element_size), parameter->size / element_size);
}

void collect_bare_parameters(struct arena *arena, const struct ptx_function *kernel, variable_list *variables)
{
    size_t count = kernel->parameter_count;
    AUTO_FREE const struct type **types = NEW_ARRAY(const struct type *, count);
    bool lists_them_all = read_signature(arena, kernel->name, types, count) == count;

    for (size_t i = 0; i < count; i++) {
        const struct ptx_variable *parameter = kernel->parameters[i];
        bool has_type = lists_them_all && types[i] && types[i]->size == parameter->size;
        struct variable variable = {
            .name = arena_format(arena, "param_%zu", i),
            .type = has_type ? types[i] : type_of_storage(arena, parameter),
            .location = {.kind = LOCATION_MEMORY, .variable = parameter},
            .is_parameter = true,
        };
        VEC_PUSH(*variables, variable);
    }
}
