// Finds the lane, and the place in its fragment, that hold an element of the matrix.
//
// wmma's layout is unspecified. A stopped block always runs on the engine, so this inverts the engine's own layout
// (engine/ops/fragment.h).
#include "eval/presenters/wmma_fragment.h"

#include "engine/ops/fragment.h"
#include "eval/evaluate.h"
#include "eval/members.h"
#include "eval/presenters/cutlass_numbers.h"
#include "eval/presenters/index_nodes.h"
#include "eval/presenters/library_classes.h"

enum { ARGUMENT_USE, ARGUMENT_M, ARGUMENT_N, ARGUMENT_K, ARGUMENT_TYPE };
enum { LONGEST_SIDE = 128, MOST_PER_LANE = 32 };

struct warp_matrix {
    const char *use;
    enum matrix_role role;
    int64_t rows, columns;
    node_t own; // The member x, which has one lane's elements.
    struct number_format format;
};

static bool is_fragment(const struct type *type)
{
    const char *name = type_class_name(type);
    if (!name || !strstr(name, "fragment<"))
        return false;

    size_t count;
    const struct member *members = type_members(type, &count);
    const char *base = count == 1 && members[0].is_base ? type_class_name(members[0].type) : NULL;
    return base && strstr(base, "__frag_base<");
}

// The elements of less than a byte are packed into an int. The name of the base is always exact, and has their type.
static struct number_format element_format(const struct node_builder *builder, node_t object, node_t own)
{
    size_t count;
    struct template_name base = split_class_name(type_members(object->type, &count)[0].type, builder->arena);
    const char *element = base.count ? split_unqualified(base.arguments[0], builder->arena).base : "";

    if (is_listed("u4|s4|b1", element)) {
        const struct type *type = type_builtin(element[0] == 's' ? "int" : "unsigned int");
        return (struct number_format){element[0] == 'b' ? 1 : 4, CODING_PLAIN, type};
    }
    return (struct number_format){(unsigned)own->type->target->size * 8, CODING_PLAIN, own->type->target};
}

static bool read_side(struct template_name name, size_t argument, int64_t *side)
{
    return template_argument_number(name.arguments[argument], side) && *side > 0 && *side <= LONGEST_SIDE;
}

static struct error *read_matrix(const struct node_builder *builder, node_t object, struct warp_matrix *matrix)
{
    if (object->kind == NODE_ABSENT)
        return error_new("The value of %s is unavailable: %s.", object->absent.name, object->absent.reason);
    if (object->kind == NODE_BYTES)
        return error_new("This copy has only one lane's part of the matrix.");

    struct template_name name = split_class_name(object->type, builder->arena);
    matrix->own = member_named(builder, object, "x");
    if (name.count <= ARGUMENT_TYPE || !matrix->own || matrix->own->type->kind != TYPE_ARRAY ||
        !type_is_scalar(matrix->own->type->target) || !matrix->own->type->target->size)
        return error_new("This form of wmma::fragment is not supported.");

    matrix->use = split_unqualified(name.arguments[ARGUMENT_USE], builder->arena).base;
    int role = word_index("matrix_a|matrix_b|accumulator", matrix->use, strlen(matrix->use));
    matrix->role = (enum matrix_role)role;
    matrix->format = element_format(builder, object, matrix->own);

    bool is_known = role >= 0 && read_side(name, role == MATRIX_B ? ARGUMENT_K : ARGUMENT_M, &matrix->rows) &&
                    read_side(name, role == MATRIX_A ? ARGUMENT_K : ARGUMENT_N, &matrix->columns);
    if (!is_known)
        return error_new("The debug information does not tell this fragment's use and shape.");

    uint64_t room = matrix->own->type->size * 8 / matrix->format.bits;
    if (room > MOST_PER_LANE || room * WARP_SIZE < (uint64_t)(matrix->rows * matrix->columns))
        return error_new("This form of wmma::fragment is not supported.");
    return NULL;
}

static node_t in_lane(const struct node_builder *builder, node_t value, node_t lane)
{
    return make_node(builder, (struct expression){NODE_OTHER_LANE, value->type, {value, lane}});
}

// The place is worked out in the asking lane, and so the other lane can be asked only for fixed places.
static node_t nth_in_lane(const struct node_builder *builder, const struct warp_matrix *matrix, node_t nth, node_t lane)
{
    const struct type *array = matrix->own->type;
    if (matrix->format.bits < 8) {
        node_t word = in_lane(builder, element_node(builder, matrix->own, 0), lane);
        return unpack_number(builder, matrix->format, word,
                             index_with(builder, nth, OPERATION_MULTIPLY, matrix->format.bits));
    }
    if (nth->kind == NODE_CONSTANT)
        return in_lane(builder, element_node(builder, matrix->own, nth->constant), lane);

    node_t found = in_lane(builder, element_node(builder, matrix->own, 0), lane);
    for (uint64_t i = 1; i < array->count; i++) {
        node_t candidate = in_lane(builder, element_node(builder, matrix->own, i), lane);
        found = make_choice(builder, array->target, index_with(builder, nth, OPERATION_EQUAL, (int64_t)i), candidate,
                            found);
    }
    return found;
}

// Gives left * factor + right.
static node_t scale_and_add(const struct node_builder *builder, node_t left, int64_t factor, node_t right)
{
    return index_operation(builder, OPERATION_ADD, index_with(builder, left, OPERATION_MULTIPLY, factor), right);
}

static node_t matrix_element(const struct node_builder *builder, const struct warp_matrix *matrix, node_t row,
                             node_t column)
{
    bool is_b = matrix->role == MATRIX_B;
    node_t line = is_b ? column : row;
    node_t place = is_b ? row : column;
    int64_t run = matrix->role == MATRIX_C ? 2 : MAX(32 / matrix->format.bits, 1);

    node_t run_number = index_with(builder, place, OPERATION_DIVIDE, run);
    node_t lane =
        scale_and_add(builder, index_with(builder, line, OPERATION_REMAINDER, FRAGMENT_TILE_LINES), FRAGMENT_LINE_LANES,
                      index_with(builder, run_number, OPERATION_REMAINDER, FRAGMENT_LINE_LANES));

    node_t tile_line = index_with(builder, line, OPERATION_DIVIDE, FRAGMENT_TILE_LINES);
    node_t tile_place = index_with(builder, run_number, OPERATION_DIVIDE, FRAGMENT_LINE_LANES);
    node_t tile = is_b ? scale_and_add(builder, tile_line, matrix->rows / (FRAGMENT_LINE_LANES * run), tile_place)
                       : scale_and_add(builder, tile_place, matrix->rows / FRAGMENT_TILE_LINES, tile_line);

    node_t nth = scale_and_add(builder, tile, run, index_with(builder, place, OPERATION_REMAINDER, run));
    return nth_in_lane(builder, matrix, nth, lane);
}

static struct error *find_element(const struct node_builder *builder, node_t object, const node_t *indices,
                                  size_t count, node_t *result)
{
    if (count != 2)
        return error_new("Give a row and a column, as in frag(2, 3). This lane's own elements are frag.x[i].");

    struct warp_matrix matrix;
    node_t row = NULL, column = NULL;
    TRY(read_matrix(builder, object, &matrix));
    TRY(index_of(builder, indices[0], &row));
    TRY(index_of(builder, indices[1], &column));

    *result = matrix_element(builder, &matrix, index_below(builder, row, matrix.rows),
                             index_below(builder, column, matrix.columns));
    return NULL;
}

static struct error *measure(const struct node_builder *builder, node_t object, struct extents *extents)
{
    struct warp_matrix matrix;
    TRY(read_matrix(builder, object, &matrix));
    *extents = (struct extents){2, {index_constant(builder, matrix.rows), index_constant(builder, matrix.columns)}};
    return NULL;
}

// This fails unless every lane can be read, and then the fragment is shown by this lane's members.
static struct error *summarize(const struct node_builder *builder, node_t object, struct format format,
                               struct text *text)
{
    struct warp_matrix matrix;
    TRY(read_matrix(builder, object, &matrix));
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t unused;
        node_t first = in_lane(builder, element_node(builder, matrix.own, 0), index_constant(builder, lane));
        TRY(evaluate_scalar(first, builder->environment->subject, &unused));
    }

    text_format(text, "%s %ld x %ld", matrix.use, matrix.rows, matrix.columns);
    return NULL;
}

static struct error *list_parts(const struct node_builder *builder, node_t object, part_list *parts)
{
    node_t own = member_named(builder, object, "x");
    if (own)
        VEC_PUSH(*parts, {"x", own, ".x"});
    return NULL;
}

const struct presenter wmma_fragment_presenter = {is_fragment, summarize, list_parts, measure, find_element};
