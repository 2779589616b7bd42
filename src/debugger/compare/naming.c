// Works out what takes an array's subscripts: the array itself, a pointer, or the address of an element.
#include "debugger/compare/naming.h"

#include "debugger/memory.h"
#include "debugger/python/frame.h"
#include "debugger/value.h"

// A run that starts at `*p` or at `p[4]` is named through p, which reads better than `(&p[4])[1]`.
static void start_at_element(const char *element, struct number_naming *naming, struct arena *arena)
{
    if (*element == '*' && path_as_operand(element + 1, arena) == element + 1) {
        naming->base = element + 1;
        return;
    }

    naming->base = arena_format(arena, "(&%s)", path_as_operand(element, arena));
    const char *bracket = strrchr(element, '[');
    if (!bracket || path_as_operand(element, arena) != element)
        return;

    char *end;
    uint64_t index = strtoull(bracket + 1, &end, 0);
    if (string_equal(end, "]")) {
        naming->base = arena_string(arena, element, (size_t)(bracket - element));
        naming->first = index;
    }
}

static bool points_to(struct debugger *debugger, const char *pointer, uint64_t address, struct arena *arena,
                      const struct type **type)
{
    uint64_t target;
    return succeeded(debugger_point(debugger, pointer, arena, &target, type)) && target == address;
}

// Gives false if the expression is neither a pointer to the address, nor an array or an element there.
static bool name_through_memory(struct debugger *debugger, const char *expression, bool is_whole, uint64_t address,
                                struct number_naming *naming, struct arena *arena)
{
    size_t length = length_outside_brackets(expression, "@");
    bool is_run = expression[length] == '@';
    while (length && expression[length - 1] == ' ')
        length--;
    const char *start = arena_string(arena, expression, length);

    const struct type *type;
    if (!points_to(debugger, arena_format(arena, "&(%s)", start), address, arena, &type))
        return points_to(debugger, expression, address, arena, &naming->element);

    if (type->kind == TYPE_STRUCT && is_whole && !is_run)
        return false;

    if (type->kind == TYPE_ARRAY && !is_run) {
        naming->element = type->target;
    } else {
        naming->element = type;
        start_at_element(start, naming, arena);
    }
    return true;
}

struct number_naming naming_choose(struct debugger *debugger, const char *expression, const struct number_array *array,
                                   uint64_t address, struct arena *arena)
{
    struct number_naming naming = {.base = path_as_operand(expression, arena), .rank = 1, .width = array->width};
    bool is_run = expression[length_outside_brackets(expression, "@")] == '@';
    bool has_own_subscripts = (array->reader || array->strides) && array->is_whole && !is_run;

    if (!has_own_subscripts && name_through_memory(debugger, expression, array->is_whole, address, &naming, arena)) {
        naming.width = MAX(naming.element->size / array->number->size, 1);
        if (!array->plain_element && naming.element->kind != TYPE_ARRAY)
            naming.element = NULL;
        return naming;
    }

    naming.element = array->plain_element;
    naming.rank = array->is_whole ? array->rank : 1;
    memcpy(naming.sizes, array->sizes, sizeof naming.sizes);
    if (array->is_called)
        naming.style = SUBSCRIPTS_OF_CALL;
    if (python_selected_frame(debugger))
        naming.style = SUBSCRIPTS_OF_PYTHON;
    return naming;
}

static void add_subscripts(const struct number_naming *naming, uint64_t element, struct text *name)
{
    static const struct {
        const char *opening, *between, *closing;
    } styles[] = {
        [SUBSCRIPTS_OF_C] = {"[", "][", "]"},
        [SUBSCRIPTS_OF_CALL] = {"(", ", ", ")"},
        [SUBSCRIPTS_OF_PYTHON] = {"[", ", ", "]"},
    };
    uint64_t indices[HIGHEST_RANK];
    for (unsigned axis = naming->rank - 1; axis > 0; axis--) {
        indices[axis] = element % naming->sizes[axis];
        element /= naming->sizes[axis];
    }

    text_format(name, "%s%lu", styles[naming->style].opening, naming->first + element);
    for (unsigned axis = 1; axis < naming->rank; axis++)
        text_format(name, "%s%lu", styles[naming->style].between, indices[axis]);
    text_add(name, styles[naming->style].closing);
}

static const struct member *member_at(const struct type *type, uint64_t offset)
{
    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (offset >= members[i].offset && offset - members[i].offset < members[i].type->size)
            return &members[i];
    return NULL;
}

// Goes down through the elements and the members that hold the number.
static void add_path(const struct type *type, uint64_t offset, uint64_t number_size, struct text *name)
{
    if (type->kind == TYPE_ARRAY && type->target->size) {
        text_format(name, "[%lu]", offset / type->target->size);
        add_path(type->target, offset % type->target->size, number_size, name);
        return;
    }

    const struct member *member = type->size > number_size ? member_at(type, offset) : NULL;
    if (!member)
        return;
    if (member->name)
        text_format(name, ".%s", member->name);
    add_path(member->type, offset - member->offset, number_size, name);
}

const char *naming_apply(const struct number_naming *naming, uint64_t position, struct arena *arena)
{
    AUTO_TEXT struct text name = {0};
    text_add(&name, naming->base);
    if (naming->rank)
        add_subscripts(naming, position / naming->width, &name);

    if (naming->element) {
        uint64_t number_size = naming->element->size / naming->width;
        add_path(naming->element, position % naming->width * number_size, number_size, &name);
    }
    return arena_format(arena, "%s", text_string(&name));
}
