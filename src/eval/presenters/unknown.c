// The bytes are never offered as elements, so that `tile[3]` cannot seem to be what the program means by it.
#include "eval/presenters/unknown.h"

#include "eval/lookup.h"
#include "symbols/bare/signatures.h"

static bool matches(const struct type *type)
{
    return type->name && starts_with(type->name, UNKNOWN_TYPE);
}

static struct error *summarize(const struct node_builder *builder, node_t object, struct format format,
                               struct text *text)
{
    text_add(text, object->type->name);
    if (!object->type->size)
        return NULL;

    node_t bytes;
    TRY(build_member(builder, object, "bytes", &bytes));
    if (!format.letter)
        format.letter = 'x';
    text_add(text, " ");
    return expression_format(bytes, builder->environment->subject, format, text);
}

static struct error *refuse_element(const struct node_builder *builder, node_t object, const node_t *indices,
                                    size_t count, node_t *result)
{
    return error_new("Its elements cannot be told apart, because it has an %s.", object->type->name);
}

const struct presenter unknown_type_presenter = {matches, summarize, .element = refuse_element};
