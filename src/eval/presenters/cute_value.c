// Makes the trees that stand for CuTe's values, and the nodes that carry them through an expression.
#include "eval/presenters/cute_value.h"

#include "eval/presenters/cute.h"

struct cute_value *cute_new(const struct node_builder *builder, struct cute_value value)
{
    cute_t *parts = ARENA_ARRAY(builder->arena, cute_t, value.count);
    for (size_t i = 0; value.parts && i < value.count; i++)
        parts[i] = value.parts[i];
    value.parts = parts;
    return arena_copy(builder->arena, &value, sizeof value);
}

cute_t cute_pair(const struct node_builder *builder, enum cute_kind kind, cute_t first, cute_t second)
{
    return cute_new(builder, (struct cute_value){kind, .count = 2, .parts = (cute_t[]){first, second}});
}

cute_t cute_with_part(const struct node_builder *builder, cute_t value, size_t index, cute_t part)
{
    struct cute_value *copy = cute_new(builder, *value);
    copy->object = NULL;
    copy->parts[index] = part;
    return copy;
}

cute_t cute_static(const struct node_builder *builder, int64_t number)
{
    node_t constant =
        make_constant(builder, type_builtin(number == (int32_t)number ? "int" : "long"), (uint64_t)number);
    return cute_new(builder, (struct cute_value){CUTE_INTEGER, .number = constant, .is_static = true});
}

cute_t cute_dynamic(const struct node_builder *builder, node_t number)
{
    return cute_new(builder, (struct cute_value){CUTE_INTEGER, .number = number});
}

static const char *class_of(cute_t value)
{
    // clang-format off
    switch (value->kind) {
    case CUTE_TUPLE:    return "tuple";
    case CUTE_LAYOUT:   return "Layout";
    case CUTE_COMPOSED: return "ComposedLayout";
    case CUTE_TENSOR:   return "Tensor";
    case CUTE_SWIZZLED: return "swizzle_ptr";
    case CUTE_PACKED:   return "subbyte_iterator";
    case CUTE_BASIS:    return "ScaledBasis";
    default:            return "iterator";
    }
    // clang-format on
}

// The name is exact for a static value, which can therefore be read from it again once it is in the history.
static void spell_type(cute_t value, struct text *name)
{
    if (value->kind == CUTE_INTEGER && value->is_static) {
        text_format(name, "cute::C<%ld>", (long)value->number->constant);
    } else if (value->kind == CUTE_INTEGER || value->kind == CUTE_POINTER) {
        type_name(value->number->type, name);
    } else if (value->kind == CUTE_UNDERSCORE) {
        text_add(name, "cute::Underscore");
    } else if (value->kind == CUTE_SWIZZLE) {
        text_format(name, "cute::Swizzle<%ld, %ld, %ld>", value->constants[0], value->constants[1],
                    value->constants[2]);
    } else if (value->kind == CUTE_OTHER) {
        text_add(name, value->text);
    } else {
        if (value->kind == CUTE_TAGGED)
            text_format(name, "cute::%sptr<", value->text);
        else
            text_format(name, "cute::%s<", class_of(value));
        for (size_t i = 0; i < value->count; i++) {
            text_add(name, i ? ", " : "");
            spell_type(value->parts[i], name);
        }
        if (value->kind == CUTE_BASIS)
            text_format(name, ", %ld", value->constants[0]);
        text_add(name, ">");
    }
}

static node_t empty_object(const struct node_builder *builder, cute_t value)
{
    AUTO_TEXT struct text name = {0};
    spell_type(value, &name);

    struct aggregate *aggregate = ARENA_NEW(builder->arena, struct aggregate);
    aggregate->members = ARENA_NEW(builder->arena, struct member);
    aggregate->class_name = arena_format(builder->arena, "%s", text_string(&name));
    struct type *type = ARENA_NEW(builder->arena, struct type);
    *type = (struct type){TYPE_STRUCT, aggregate->class_name, .size = 1, .aggregate = aggregate};
    return make_from_bytes(builder, type, "");
}

node_t cute_node(const struct node_builder *builder, cute_t value)
{
    if ((value->kind == CUTE_INTEGER && !value->is_static) || value->kind == CUTE_POINTER)
        return value->number;
    if (value->kind == CUTE_OTHER && value->object)
        return value->object;

    node_t object = value->object ? value->object : empty_object(builder, value);
    return presented_as(builder, object, (struct presentation){&cute_presenter, value});
}
