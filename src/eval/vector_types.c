// Puts vectors together, and takes them apart.
#include "eval/vector_types.h"

#include "eval/reinterpret.h"

node_t make_vector(const struct node_builder *builder, const struct type *type, const node_t *components)
{
    size_t count = 0;
    const struct type *element = vector_element_type(type, &count);

    struct value_piece pieces[MOST_COMPONENTS];
    for (size_t i = 0; i < count; i++)
        pieces[i] =
            (struct value_piece){make_conversion(builder, element, components[i]), (int64_t)(i * element->size)};
    return make_pieces(builder, type, pieces, count);
}

node_t vector_component(const struct node_builder *builder, node_t vector, size_t index)
{
    size_t count;
    const struct type *element = vector_element_type(vector->type, &count);
    return part_of_value(builder, vector, element, index * element->size);
}
