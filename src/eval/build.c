// Builds typed nodes by C++'s rules: lookup, promotions, pointer arithmetic and casts.
#include "eval/tree.h"

node_t make_node(const struct builder *builder, struct expression node)
{
    for (size_t i = 0; i < COUNT_OF(node.operands); i++)
        node.depth = node.operands[i] ? MAX(node.depth, node.operands[i]->depth + 1) : node.depth;
    return arena_copy(builder->arena, &node, sizeof node);
}

node_t make_constant(const struct builder *builder, const struct type *type, uint64_t bits)
{
    return make_node(builder, (struct expression){NODE_CONSTANT, type, .bits = bits});
}

static struct error *type_error(const char *before, const struct type *type, const char *after)
{
    AUTO_TEXT struct text name = {0};
    type_name(type, &name);
    return error_new("%s%s%s", before, name.bytes, after);
}

static const struct type *pointer_to(const struct builder *builder, const struct type *type)
{
    return type_derive(builder->arena, TYPE_POINTER, type, 0);
}

static node_t convert(const struct builder *builder, const struct type *type, node_t node)
{
    return node->type == type ? node : make_conversion(builder, type, node);
}

node_t operate(const struct builder *builder, enum operation operation, const struct type *type, node_t left,
               node_t right)
{
    return make_node(builder, (struct expression){NODE_OPERATION, type, {left, right}, .width = operation});
}

node_t object_at(const struct builder *builder, const struct type *type, node_t address)
{
    return make_node(builder, (struct expression){NODE_MEMORY, type, {address}});
}

node_t follow_reference(const struct builder *builder, node_t node)
{
    return node->type->kind == TYPE_REFERENCE ? object_at(builder, node->type->target, node) : node;
}

node_t offset_address(const struct builder *builder, node_t address, uint64_t offset)
{
    const struct type *number = type_builtin("unsigned long");
    return offset ? operate(builder, OPERATION_ADD, number, address, make_constant(builder, number, offset)) : address;
}

const struct expression *expression_of_bytes(const struct type *type, const void *bytes, struct arena *arena)
{
    struct builder builder = {.arena = arena};
    uint64_t stored = 0;
    if (!type_is_scalar(type) && type->kind != TYPE_REFERENCE)
        return make_node(&builder,
                         (struct expression){NODE_BYTES, type, .bytes = arena_copy(arena, bytes, type->size)});
    memcpy(&stored, bytes, type->size);
    return follow_reference(&builder, make_constant(&builder, type, scalar_from_stored(type, stored)));
}

static node_t register_node(const struct builder *builder, const char *name, const struct type *type, uint32_t reg)
{
    const struct environment *environment = builder->environment;
    enum register_state state =
        environment->image
            ? image_register_state(environment->image, environment->scope.function, environment->scope.instruction, reg)
            : REGISTER_READY;
    if (state == REGISTER_READY && type->size <= 8)
        return make_node(builder, (struct expression){NODE_REGISTER, type, .width = reg});
    const char *reason = state == REGISTER_UNASSIGNED ? "not assigned yet" : "optimized out";
    return make_node(builder, (struct expression){NODE_ABSENT, type, .name = name, .reason = reason});
}

const struct expression *expression_of_variable(const struct variable *variable, const struct environment *environment,
                                                struct arena *arena)
{
    const struct builder *builder = &(struct builder){environment, arena};
    const struct location *location = &variable->location;
    node_t node;
    if (location->kind == LOCATION_REGISTER) {
        node = register_node(builder, variable->name, variable->type, location->reg);
    } else if (location->kind == LOCATION_MEMORY) {
        struct expression address = {NODE_ADDRESS, type_builtin("unsigned long"), .bits = location->value,
                                     .variable = location->variable, .name = variable->name};
        node = object_at(builder, variable->type, make_node(builder, address));
    } else if (location->kind == LOCATION_CONSTANT && variable->type->size <= sizeof location->value) {
        return expression_of_bytes(variable->type, &location->value, arena);
    } else {
        node = make_node(builder, (struct expression){NODE_ABSENT, variable->type, .name = variable->name,
                                                      .reason = location->reason ? location->reason : "optimized out"});
    }
    return follow_reference(builder, node);
}

struct error *build_register(const struct builder *builder, const char *name, node_t *result)
{
    static const char *const integers[] = {"bool", "short", "int", "int", "long"};
    const struct ptx_function *function = builder->environment->scope.function;
    uint32_t reg;
    const char *spelt = arena_format(builder->arena, "%%%s", name);
    if (!function ||
        (!ptx_find_register(function->body, spelt, &reg) && !ptx_find_register(function->body, name, &reg)))
        return error_new("No PTX register named \"%s\" here.", spelt);
    enum ptx_type type = function->body->register_types[reg];
    // From sm_100 on, registers have no type, but nvcc still names those that hold floats %f and %fd.
    bool is_float = type == PTX_F32 || type == PTX_F64 || (name[0] == 'f' && ptx_type_bits(type) >= 32);
    unsigned bits = MIN(ptx_type_bits(type), 64);
    *result = register_node(
        builder, spelt, type_builtin(is_float ? (bits == 64 ? "double" : "float") : integers[(bits + 8) / 16]), reg);
    return NULL;
}

static const struct type *coordinates_type(const struct builder *builder, bool is_size)
{
    struct member *members = ARENA_ARRAY(builder->arena, struct member, 3);
    for (size_t axis = 0; axis < 3; axis++)
        members[axis] = (struct member){(const char *[]){"x", "y", "z"}[axis], type_builtin("unsigned int"), axis * 4};
    struct aggregate aggregate = {.members = members, .count = 3};
    struct type type = {TYPE_STRUCT, is_size ? "dim3" : "uint3", 12,
                        .aggregate = arena_copy(builder->arena, &aggregate, sizeof aggregate)};
    return arena_copy(builder->arena, &type, sizeof type);
}

node_t member_node(const struct builder *builder, node_t object, const struct member *member)
{
    const struct type *type = member->type;
    if (member->bit_size) { // Read the bytes that hold it, and take its bits from them.
        struct type bytes = {TYPE_INTEGER, "bits", MIN((member->bit_offset + member->bit_size + 7) / 8, 8)};
        node_t holder = member_node(
            builder, object,
            &(struct member){.type = arena_copy(builder->arena, &bytes, sizeof bytes), .offset = member->offset});
        return make_node(builder, (struct expression){NODE_BITS, type, {holder}, member->bit_offset, member->bit_size});
    }
    if (member->is_virtual && object->kind != NODE_ABSENT)
        return virtual_base_node(builder, object, member);
    if (object->kind == NODE_MEMORY)
        return object_at(builder, type, offset_address(builder, object->operands[0], member->offset));
    if (object->kind == NODE_COORDINATES)
        return make_node(
            builder, (struct expression){NODE_COORDINATE, type, .bits = member->offset / 4, .width = object->width});
    if (object->kind == NODE_ABSENT || member->offset + type->size > object->type->size)
        return make_node(builder, (struct expression){NODE_ABSENT, type, .name = object->name ? object->name : "it",
                                                      .reason = object->reason ? object->reason : "out of range"});
    if (object->kind == NODE_BYTES)
        return expression_of_bytes(type, object->bytes + member->offset, builder->arena);
    return make_node(builder,
                     (struct expression){NODE_BITS, type, {object}, member->offset * 8, (unsigned)type->size * 8});
}

// Looks in base classes and anonymous unions too, after the class's own members.
static node_t find_member(const struct builder *builder, node_t object, const char *name, struct suggestion *suggestion,
                          unsigned depth)
{
    enum { DEEPEST_BASE = 64 };
    size_t count = 0;
    const struct member *members =
        object->type->kind == TYPE_STRUCT && depth < DEEPEST_BASE ? type_members(object->type, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (members[i].name && string_equal(members[i].name, name))
            return follow_reference(builder, member_node(builder, object, &members[i]));
        if (members[i].name)
            suggestion_consider(suggestion, members[i].name);
    }
    node_t found = NULL;
    for (size_t i = 0; i < count && !found; i++)
        if (!members[i].name)
            found = find_member(builder, member_node(builder, object, &members[i]), name, suggestion, depth + 1);
    return found;
}

static struct error *with_suggestion(struct error *error, const struct suggestion *suggestion)
{
    if (!suggestion->best)
        return error;
    struct error *better = error_of_kind(error->kind, "%s Did you mean \"%s\"?", error->message, suggestion->best);
    error_free(error);
    return better;
}

struct error *build_member(const struct builder *builder, node_t object, const char *name, node_t *result)
{
    if (object->type->kind == TYPE_POINTER)
        object = object_at(builder, object->type->target, object);
    struct suggestion suggestion = {name};
    *result = find_member(builder, object, name, &suggestion, 0);
    return *result ? NULL
                   : with_suggestion(type_error(arena_format(builder->arena, "There is no member named %s in ", name),
                                                object->type, "."),
                                     &suggestion);
}

// In a lambda, `this` is the closure, which may hold the `this` of the function around it.
static node_t find_through_this(const struct builder *builder, node_t self, const char *name,
                                struct suggestion *suggestion)
{
    for (unsigned depth = 0; self && self->type->kind == TYPE_POINTER && depth < 8; depth++) {
        node_t object = object_at(builder, self->type->target, self),
               found = find_member(builder, object, name, suggestion, 0);
        if (found)
            return found;
        self = find_member(builder, object, "__this", &(struct suggestion){""}, 0);
        self = self ? self : find_member(builder, object, "this", &(struct suggestion){""}, 0);
    }
    return NULL;
}

static node_t find_in_scope(const struct builder *builder, const char *name, struct suggestion *suggestion)
{
    const struct environment *environment = builder->environment;
    variable_list variables = {0};
    node_t found = NULL, self = NULL;
    struct variable other;
    scope_variables(environment->scope, &variables);
    VEC_EACH(variable, variables) {
        if (!found && string_equal(variable->name, name))
            found = expression_of_variable(variable, environment, builder->arena);
        else if (string_equal(variable->name, "this"))
            self = expression_of_variable(variable, environment, builder->arena);
    }
    found = found ? found : find_through_this(builder, self, name, suggestion);
    if (!found && (scope_find_global(environment->scope, name, &other) ||
                   symbols_find_enumerator(environment->scope.symbols, name, &other)))
        found = expression_of_variable(&other, environment, builder->arena);
    if (!found)
        scope_globals(environment->scope, &variables);
    VEC_EACH(variable, variables)
        suggestion_consider(suggestion, variable->name);
    VEC_FREE(variables);
    return found;
}

struct error *build_name(const struct builder *builder, const char *name, node_t *result)
{
    static const char *const coordinates[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    const struct scope *scope = &builder->environment->scope;
    struct suggestion suggestion = {name};
    *result = NULL;
    for (unsigned i = 0; i < COUNT_OF(coordinates) && scope->function; i++) {
        suggestion_consider(&suggestion, coordinates[i]);
        if (string_equal(name, coordinates[i]))
            *result = make_node(
                builder, (struct expression){NODE_COORDINATES, coordinates_type(builder, i >= BLOCK_SIZE), .width = i});
    }
    int word = word_index("false|true|nullptr|NULL|warpSize", name, strlen(name));
    if (word >= 0)
        *result = make_constant(builder,
                                word < 2   ? type_builtin("bool")
                                : word < 4 ? pointer_to(builder, type_builtin("void"))
                                           : type_builtin("int"),
                                word == 4 ? WARP_SIZE : word == 1);
    if (!*result && scope->function)
        *result = find_in_scope(builder, name, &suggestion);
    if (*result)
        return NULL;
    if (!scope->function)
        return error_of_kind(ERROR_UNKNOWN_NAME, "No symbol \"%s\": no kernel is stopped.", name);
    if (!scope->routine->entry)
        return error_of_kind(ERROR_UNKNOWN_NAME,
                             "No symbol \"%s\": %s has no variable information. Build it with nvcc -G.", name,
                             scope->routine->name);
    return with_suggestion(error_of_kind(ERROR_UNKNOWN_NAME, "No symbol \"%s\" in %s.", name, scope->routine->name),
                           &suggestion);
}

static struct error *address_of(const struct builder *builder, node_t object, const struct type *target, node_t *result)
{
    if (object->kind == NODE_ABSENT)
        return error_new("Cannot use %s: %s.", object->name, object->reason);
    if (object->kind != NODE_MEMORY)
        return error_new("The value is not in memory, so it has no address.");
    *result = convert(builder, pointer_to(builder, target), object->operands[0]);
    return NULL;
}

// An array becomes a pointer to its first element.
static struct error *as_scalar(const struct builder *builder, node_t *node)
{
    if ((*node)->type->kind == TYPE_ARRAY)
        return address_of(builder, *node, (*node)->type->target, node);
    if ((*node)->kind == NODE_BITS && (*node)->type->kind == TYPE_INTEGER && (*node)->width < 32)
        *node = convert(builder, type_builtin("int"), *node); // A narrow bit-field is promoted, even an unsigned one.
    return type_is_scalar((*node)->type)
               ? NULL
               : type_error("A value of type ", (*node)->type, " is not a number or a pointer.");
}

static const struct type *promoted(const struct type *type)
{
    if (type->kind == TYPE_FLOAT)
        return type_builtin(type->size == 8 ? "double" : "float");
    if (type->size < 4)
        return type_builtin("int");
    return type_builtin(type->size == 4   ? (type->is_signed ? "int" : "unsigned int")
                        : type->is_signed ? "long"
                                          : "unsigned long");
}

static const struct type *common_type(const struct type *a, const struct type *b)
{
    a = promoted(a);
    b = promoted(b);
    if ((a->kind == TYPE_FLOAT) != (b->kind == TYPE_FLOAT))
        return a->kind == TYPE_FLOAT ? a : b;
    return a->size != b->size ? (a->size > b->size ? a : b) : a->is_signed ? b : a;
}

static struct error *pointer_arithmetic(const struct builder *builder, enum operation operation, node_t left,
                                        node_t right, node_t *result)
{
    const struct type *number = type_builtin("long");
    if (operation == OPERATION_ADD && right->type->kind == TYPE_POINTER && left->type->kind != TYPE_POINTER)
        return pointer_arithmetic(builder, operation, right, left, result);
    bool difference = operation == OPERATION_SUBTRACT && right->type->kind == TYPE_POINTER;
    if (operation > OPERATION_SUBTRACT || left->type->kind != TYPE_POINTER ||
        (!difference && !type_is_integral(right->type)))
        return error_new("That operation cannot be done on a pointer.");
    node_t size = make_constant(builder, number, MAX(left->type->target->size, 1));
    if (difference)
        *result = operate(builder, OPERATION_DIVIDE, number, operate(builder, operation, number, left, right), size);
    else
        *result = operate(builder, operation, left->type, left,
                          operate(builder, OPERATION_MULTIPLY, number, convert(builder, number, right), size));
    return NULL;
}

static struct error *repeat(const struct builder *builder, node_t first, node_t count, node_t *result)
{
    if (first->kind != NODE_MEMORY)
        return error_new("Only a value in memory can be extended with '@'.");
    if (!type_is_integral(count->type))
        return error_new("The count after '@' must be an integer.");
    uint64_t length;
    TRY(evaluate_scalar(count, builder->environment->subject, &length));
    if (length == 0 || length > UINT32_MAX)
        return error_new("The count after '@' must be from 1 to %u.", UINT32_MAX);
    *result = object_at(builder, type_derive(builder->arena, TYPE_ARRAY, first->type, length), first->operands[0]);
    return NULL;
}

struct error *build_binary(const struct builder *builder, enum operation operation, node_t left, node_t right,
                           node_t *result)
{
    const struct type *boolean = type_builtin("bool");
    if (operation == OPERATION_REPEAT)
        return repeat(builder, left, right, result);
    TRY(as_scalar(builder, &left));
    TRY(as_scalar(builder, &right));
    if (operation >= OPERATION_BOTH) {
        node_t settled = make_constant(builder, boolean, operation == OPERATION_EITHER),
               rest = convert(builder, boolean, right);
        return build_choice(builder, left, operation == OPERATION_EITHER ? settled : rest,
                            operation == OPERATION_EITHER ? rest : settled, result);
    }
    bool compares = operation >= OPERATION_EQUAL;
    if (!compares && (left->type->kind == TYPE_POINTER || right->type->kind == TYPE_POINTER))
        return pointer_arithmetic(builder, operation, left, right, result);
    const struct type *type = common_type(left->type, right->type);
    if (!compares && operation >= OPERATION_REMAINDER && type->kind == TYPE_FLOAT)
        return error_new("That operation needs integers.");
    if (operation == OPERATION_SHIFT_LEFT || operation == OPERATION_SHIFT_RIGHT)
        type = promoted(left->type);
    *result = operate(builder, operation, compares ? boolean : type, convert(builder, type, left),
                      convert(builder, type, right));
    return NULL;
}

struct error *build_index(const struct builder *builder, node_t array, node_t index, node_t *result)
{
    if (array->type->kind != TYPE_ARRAY && array->type->kind != TYPE_POINTER)
        return type_error("A value of type ", array->type, " cannot be indexed.");
    if (!type_is_integral(index->type))
        return error_new("An index must be an integer.");
    if (array->type->kind == TYPE_ARRAY && array->kind != NODE_MEMORY && index->kind == NODE_CONSTANT &&
        index->bits < array->type->count) {
        *result = member_node(
            builder, array,
            &(struct member){.type = array->type->target, .offset = index->bits * array->type->target->size});
        return NULL;
    }
    TRY(build_binary(builder, OPERATION_ADD, array, index, result));
    return build_unary(builder, '*', *result, result);
}

struct error *build_unary(const struct builder *builder, char sign, node_t operand, node_t *result)
{
    if (sign == '&')
        return address_of(builder, operand, operand->type, result);
    TRY(as_scalar(builder, &operand));
    const struct type *type = operand->type;
    if (sign == '*') {
        if (type->kind != TYPE_POINTER || type->target->kind == TYPE_VOID || type->target->kind == TYPE_FUNCTION)
            return type_error("Cannot take the contents of a value of type ", type, ".");
        *result = object_at(builder, type->target, operand);
        return NULL;
    }
    const struct type *integer = type_builtin("int");
    if (sign == '!')
        return build_binary(builder, OPERATION_EQUAL, operand, make_constant(builder, integer, 0), result);
    return build_binary(builder, sign == '~' ? OPERATION_XOR : OPERATION_MULTIPLY, operand,
                        make_constant(builder, integer, sign == '+' ? 1 : UINT64_MAX), result);
}

struct error *build_cast(const struct builder *builder, const struct type *type, node_t operand, node_t *result)
{
    if (type->kind == TYPE_REFERENCE || (type->kind == TYPE_STRUCT && operand->type->kind == TYPE_STRUCT)) {
        TRY(address_of(builder, operand, operand->type, &operand));
        TRY(build_cast(builder, pointer_to(builder, type->kind == TYPE_REFERENCE ? type->target : type), operand,
                       &operand));
        return build_unary(builder, '*', operand, result);
    }
    TRY(as_scalar(builder, &operand));
    if (!type_is_scalar(type) || (type->kind == TYPE_POINTER && operand->type->kind == TYPE_FLOAT))
        return type_error("Cannot convert that value to ", type, ".");
    if (type->kind == TYPE_POINTER && operand->type->kind == TYPE_POINTER)
        operand = move_class_pointer(builder, type, operand);
    *result = convert(builder, type, operand);
    return NULL;
}

struct error *build_choice(const struct builder *builder, node_t test, node_t yes, node_t no, node_t *result)
{
    TRY(build_cast(builder, type_builtin("bool"), test, &test));
    TRY(as_scalar(builder, &yes));
    TRY(as_scalar(builder, &no));
    const struct type *type = yes->type == no->type || yes->type->kind == TYPE_POINTER ? yes->type
                              : no->type->kind == TYPE_POINTER                         ? no->type
                                                               : common_type(yes->type, no->type);
    *result = make_node(
        builder,
        (struct expression){NODE_CHOICE, type, {test, convert(builder, type, yes), convert(builder, type, no)}});
    return NULL;
}

const struct type *expression_type(const struct expression *expression)
{
    return expression->type;
}
