// Gives the operands the types that Triton would, and leaves the arithmetic itself to C++'s operators.
#include "eval/triton/operators.h"

#include "eval/evaluate.h"
#include "eval/operators.h"
#include "eval/scalar.h"
#include "eval/triton/tiles.h"
#include "symbols/triton/types.h"

node_t make_text_constant(const struct node_builder *builder, const char *text)
{
    const struct type *type = python_text_type(builder->arena, text);
    return make_constant(builder, type, type->enumerators[0].value);
}

bool is_text_constant(node_t node)
{
    return node->type->kind == TYPE_ENUM && node->type->count == 1;
}

static const char *text_of(node_t constant)
{
    return constant->type->enumerators[0].name;
}

static struct error *refuse_tile(node_t node)
{
    if (!is_tile(node))
        return NULL;

    const char *name = "tile";
    if (node->kind == NODE_TILE)
        name = node->tile.variable->name;
    else if (node->kind == NODE_ABSENT)
        name = node->absent.name;

    AUTO_TEXT struct text zeros = {0};
    const struct type *whole = node->kind == NODE_TILE ? node->tile.variable->value->type : node->type;
    for (const struct type *type = whole; type->kind == TYPE_ARRAY; type = type->target)
        text_add(&zeros, type == whole ? "0" : ", 0");
    return error_new("A whole tile cannot be tested or computed with. Use one element, as in %s[%s].", name,
                     text_string(&zeros));
}

// Something that has no value may have no type either. The error then says why.
static struct error *require_number(node_t node)
{
    TRY(refuse_tile(node));
    if (node->kind == NODE_ABSENT && !type_is_scalar(node->type))
        return error_new("The value of %s is unavailable: %s.", node->absent.name, node->absent.reason);
    if (is_text_constant(node))
        return error_new("%s is not a number.", text_of(node));
    return NULL;
}

struct error *build_triton_truth(const struct node_builder *builder, node_t node, node_t *result)
{
    if (!is_text_constant(node))
        TRY(require_number(node));
    return build_cast(builder, python_number_type(PYTHON_BOOL), node, result);
}

// Types

static bool is_real(node_t node)
{
    return node->type->kind == TYPE_FLOAT;
}

static bool is_constant(node_t node)
{
    return node->kind == NODE_CONSTANT && node->type->kind != TYPE_POINTER;
}

static bool fits_in(const struct type *type, node_t integer)
{
    bool is_negative = integer->type->is_signed && (int64_t)integer->constant < 0;
    return scalar_from_stored(type, integer->constant) == integer->constant && (type->is_signed || !is_negative);
}

// The type that a constant takes beside a value of the kernel's.
static const struct type *type_beside(node_t constant, node_t other, enum operation operation)
{
    const struct type *single = triton_type_named("float32");
    bool widens = operation_compares(operation) || operation == OPERATION_DIVIDE;
    if (is_real(other))
        return widens && other->type->size < single->size ? single : other->type;
    if (is_real(constant))
        return single;

    bool takes_other = other->type->kind == TYPE_INTEGER && fits_in(other->type, constant);
    return takes_other ? other->type : constant->type;
}

// Python's integers have no limit, and 64 bits are the nearest to that.
static node_t widen_constant(const struct node_builder *builder, node_t constant)
{
    if (constant->type->kind == TYPE_BOOL || (constant->type->size == sizeof(int64_t) && !constant->type->is_signed))
        return constant;
    return make_conversion(builder, python_number_type(is_real(constant) ? PYTHON_FLOAT : PYTHON_INT), constant);
}

static void match_constants(const struct node_builder *builder, enum operation operation, node_t *left, node_t *right)
{
    if (is_constant(*left) && is_constant(*right)) {
        *left = widen_constant(builder, *left);
        *right = widen_constant(builder, *right);
    } else if (is_constant(*left)) {
        *left = make_conversion(builder, type_beside(*left, *right, operation), *left);
    } else if (is_constant(*right)) {
        *right = make_conversion(builder, type_beside(*right, *left, operation), *right);
    }
}

// C++ widens small operands, where Triton keeps the type of the larger. A float counts as larger than any integer.
static const struct type *result_type(enum operation operation, node_t left, node_t right, const struct type *widened)
{
    if (operation_compares(operation))
        return python_number_type(PYTHON_BOOL);

    const struct type *a = left->type, *b = right->type;
    bool is_bitwise = operation == OPERATION_AND || operation == OPERATION_OR || operation == OPERATION_XOR;
    if (a->kind == TYPE_BOOL && b->kind == TYPE_BOOL)
        return is_bitwise ? a : python_number_type(PYTHON_INT);
    if (a->kind == TYPE_POINTER || b->kind == TYPE_POINTER)
        return widened;

    if (a->kind != b->kind)
        return is_real(left) || b->kind == TYPE_BOOL ? a : b;
    if (a->size != b->size)
        return a->size > b->size ? a : b;
    if (a->is_brain_float != b->is_brain_float)
        return triton_type_named("float16");
    return a->is_signed ? b : a;
}

// Constants are worked out at once, so that what is made of them is a constant too.
static struct error *build_typed(const struct node_builder *builder, enum operation operation, node_t left,
                                 node_t right, node_t *result)
{
    TRY(build_binary(builder, operation, left, right, result));
    *result = make_conversion(builder, result_type(operation, left, right, (*result)->type), *result);

    uint64_t value;
    if (is_constant(left) && is_constant(right) && try_evaluate_scalar(*result, (struct subject){0}, &value))
        *result = make_constant(builder, (*result)->type, value);
    return NULL;
}

// Division

static node_t as_real(const struct node_builder *builder, node_t node, bool is_pythons)
{
    if (is_pythons)
        return make_conversion(builder, python_number_type(PYTHON_FLOAT), node);
    if (is_real(node) && node->type->size == sizeof(double))
        return node;
    return make_conversion(builder, triton_type_named("float32"), node);
}

// Whether Python's quotient of two constants is one below C++'s.
static bool rounds_further_down(node_t dividend, node_t divisor)
{
    if (!is_constant(dividend) || !is_constant(divisor) || !dividend->type->is_signed || !divisor->type->is_signed)
        return false;

    int64_t a = (int64_t)dividend->constant, b = (int64_t)divisor->constant;
    return b != 0 && b != -1 && a % b != 0 && (a < 0) != (b < 0);
}

static struct error *build_integer_division(const struct node_builder *builder, enum operation operation, node_t left,
                                            node_t right, node_t *result)
{
    if (!type_is_integral(left->type) || !type_is_integral(right->type))
        return error_new("// and %% need integers here.");

    TRY(build_typed(builder, operation, left, right, result));
    if (!rounds_further_down(left, right))
        return NULL;

    node_t correction = operation == OPERATION_DIVIDE ? make_constant(builder, right->type, UINT64_MAX) : right;
    return build_typed(builder, OPERATION_ADD, *result, correction, result);
}

struct error *build_floor_division(const struct node_builder *builder, node_t left, node_t right, node_t *result)
{
    TRY(require_number(left));
    TRY(require_number(right));
    match_constants(builder, OPERATION_REMAINDER, &left, &right);
    return build_integer_division(builder, OPERATION_DIVIDE, left, right, result);
}

// The operators

// None is unequal to a number or a tile. Any other text may spell the very same value, so that is not compared.
static struct error *compare_texts(const struct node_builder *builder, enum operation operation, node_t left,
                                   node_t right, node_t *result)
{
    node_t text = is_text_constant(left) ? left : right;
    node_t other = text == left ? right : left;
    if (other->kind == NODE_ABSENT)
        return error_new("The value of %s is unavailable: %s.", other->absent.name, other->absent.reason);
    if (!is_text_constant(other) && !string_equal(text_of(text), "None"))
        return error_new("%s is not a number.", text_of(text));

    bool are_equal = is_text_constant(other) && string_equal(text_of(text), text_of(other));
    *result = make_constant(builder, python_number_type(PYTHON_BOOL), are_equal == (operation == OPERATION_EQUAL));
    return NULL;
}

struct error *build_triton_binary(const struct node_builder *builder, enum operation operation, node_t left,
                                  node_t right, node_t *result)
{
    bool tests_equality = operation == OPERATION_EQUAL || operation == OPERATION_UNEQUAL;
    if (tests_equality && (is_text_constant(left) || is_text_constant(right)))
        return compare_texts(builder, operation, left, right, result);

    TRY(require_number(left));
    TRY(require_number(right));
    if (operation == OPERATION_REPEAT)
        return build_binary(builder, operation, left, right, result);

    match_constants(builder, operation, &left, &right);
    if (operation == OPERATION_REMAINDER)
        return build_integer_division(builder, operation, left, right, result);

    bool has_pointer = left->type->kind == TYPE_POINTER || right->type->kind == TYPE_POINTER;
    if (operation == OPERATION_DIVIDE && !has_pointer) {
        bool is_pythons = is_constant(left) && is_constant(right);
        left = as_real(builder, left, is_pythons);
        right = as_real(builder, right, is_pythons);
    }
    return build_typed(builder, operation, left, right, result);
}

struct error *build_triton_unary(const struct node_builder *builder, char sign, node_t operand, node_t *result)
{
    const struct type *integer = python_number_type(PYTHON_INT);
    if (sign != '~')
        return build_triton_binary(builder, OPERATION_MULTIPLY, operand,
                                   make_constant(builder, integer, sign == '-' ? UINT64_MAX : 1), result);

    // A mask has one bit, whereas Python's True is an integer.
    TRY(require_number(operand));
    const struct type *type = is_constant(operand) ? integer : operand->type;
    uint64_t ones = type->kind == TYPE_BOOL ? 1 : scalar_from_stored(type, UINT64_MAX);
    return build_typed(builder, OPERATION_XOR, operand, make_constant(builder, type, ones), result);
}
