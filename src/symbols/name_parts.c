// Walks libiberty's tree of a name. Its text would not show where a pack begins, and is hard to split near operator<.
#include "symbols/name_parts.h"

#include <libiberty/demangle.h>

#include "symbols/names.h"

enum { OPTIONS = DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT };

typedef struct demangle_component component;

static component *left_of(const component *node)
{
    return node->u.s_binary.left;
}

static component *right_of(const component *node)
{
    return node->u.s_binary.right;
}

// Gives null for a node that means nothing by itself, as when it names a parameter of the template around it.
static const char *print_node(component *node, struct arena *arena)
{
    enum { USUAL_LENGTH = 256 };
    size_t allocated;
    AUTO_FREE char *text = cplus_demangle_print(OPTIONS, node, USUAL_LENGTH, &allocated);
    if (!text)
        return NULL;

    tidy_demangled(text);
    return arena_string(arena, text, strlen(text));
}

// Passes over what qualifies a member function, and over ABI tags.
static component *bare_name(component *node)
{
    for (;;) {
        switch (node->type) {
        case DEMANGLE_COMPONENT_CONST_THIS:
        case DEMANGLE_COMPONENT_VOLATILE_THIS:
        case DEMANGLE_COMPONENT_RESTRICT_THIS:
        case DEMANGLE_COMPONENT_REFERENCE_THIS:
        case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
        case DEMANGLE_COMPONENT_TAGGED_NAME:
        case DEMANGLE_COMPONENT_CLONE:
            node = left_of(node);
            break;
        default:
            return node;
        }
    }
}

static const char *identifier_of(component *node, struct arena *arena)
{
    switch (node->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_CTOR:
    case DEMANGLE_COMPONENT_DTOR: {
        const char *text = print_node(node, arena);
        return text ? text + strspn(text, "~") : "";
    }
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_CONVERSION:
    case DEMANGLE_COMPONENT_CAST:
        return "operator";
    default:
        return "";
    }
}

// An empty list is one cell with nothing in it.
static size_t list_length(const component *list)
{
    size_t count = 0;
    for (; list && left_of(list); list = right_of(list))
        count++;
    return count;
}

static struct template_argument read_argument(component *node, struct arena *arena)
{
    struct template_argument argument = {.is_pack = node->type == DEMANGLE_COMPONENT_TEMPLATE_ARGLIST};
    argument.count = argument.is_pack ? list_length(node) : 1;
    argument.texts = ARENA_ARRAY(arena, const char *, argument.count);

    for (size_t i = 0; i < argument.count; i++) {
        const char *text = print_node(argument.is_pack ? left_of(node) : node, arena);
        argument.texts[i] = text ? text : "?";
        if (argument.is_pack)
            node = right_of(node);
    }
    return argument;
}

static void read_arguments(const component *list, struct arena *arena, struct name_part *part)
{
    part->argument_count = list_length(list);
    struct template_argument *arguments = ARENA_ARRAY(arena, struct template_argument, part->argument_count);
    for (size_t i = 0; i < part->argument_count; i++, list = right_of(list))
        arguments[i] = read_argument(left_of(list), arena);
    part->arguments = arguments;
}

// It adds at least one part.
static void add_parts(component *node, bool is_local, struct arena *arena, name_part_list *parts)
{
    node = bare_name(node);
    switch (node->type) {
    case DEMANGLE_COMPONENT_TYPED_NAME:
        add_parts(left_of(node), is_local, arena, parts);
        VEC_LAST(*parts).is_function = true;
        break;
    case DEMANGLE_COMPONENT_LOCAL_NAME:
        add_parts(left_of(node), is_local, arena, parts);
        VEC_LAST(*parts).is_function = true;
        add_parts(right_of(node), true, arena, parts);
        break;
    case DEMANGLE_COMPONENT_QUAL_NAME:
        add_parts(left_of(node), is_local, arena, parts);
        if (!is_local)
            VEC_LAST(*parts).whole = print_node(left_of(node), arena);
        add_parts(right_of(node), is_local, arena, parts);
        break;
    case DEMANGLE_COMPONENT_TEMPLATE:
        add_parts(left_of(node), is_local, arena, parts);
        read_arguments(right_of(node), arena, &VEC_LAST(*parts));
        break;
    default:
        VEC_PUSH(*parts, {identifier_of(node, arena)});
    }
}

void split_mangled_name(const char *mangled, struct arena *arena, name_part_list *parts)
{
    AUTO_FREE void *memory = NULL;
    component *tree = may_be_demangled(mangled) ? cplus_demangle_v3_components(mangled, OPTIONS, &memory) : NULL;
    if (tree)
        add_parts(tree, false, arena, parts);
    else if (!starts_with(mangled, "_Z"))
        VEC_PUSH(*parts, {mangled, .is_function = true});
}
