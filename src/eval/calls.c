// Builds calls, passes their arguments, and makes them. overloads.c chooses the function.
#include "eval/calls.h"

#include "engine/loading.h"
#include "engine/thread_call.h"
#include "eval/access.h"
#include "eval/builtins/builtins.h"
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/overloads.h"
#include "eval/parse_cast.h"
#include "eval/presentation.h"
#include "eval/presenters/groups.h"
#include "eval/reinterpret.h"
#include "eval/scalar.h"
#include "symbols/class_names.h"
#include "symbols/template_names.h"
#include "symbols/type_names.h"

struct function_call {
    const char *name;
    struct overload callee;
    size_t argument_count;
    node_t arguments[MOST_ARGUMENTS];

    // Set for a reference to a value that is in no memory. The engine makes a copy, and passes the copy's address.
    bool by_address[MOST_ARGUMENTS];
};

const char *called_name(node_t node)
{
    return node->call->name;
}

const struct ptx_function *function_at_address(struct thread thread, uint64_t address)
{
    const struct kernel *kernel = launch_describe(warp_launch(thread.warp))->kernel;
    return image_function_at(kernel_describe(kernel)->image, address);
}

// Gives null unless the object's virtual table has a function of the callee's name and parameters in the callee's slot.
static const struct ptx_function *find_override(const struct overload *callee, struct thread thread, uint64_t object)
{
    uint64_t table, address;
    if (!thread_read_memory(thread, object, &table, sizeof table) ||
        !thread_read_memory(thread, table + callee->table_offset, &address, sizeof address))
        return NULL;

    const struct ptx_function *found = function_at_address(thread, address);
    return found && signatures_match(callee->function, found) ? found : NULL;
}

static bool read_argument(node_t node, bool by_address, struct subject subject, struct arena *arena,
                          struct call_argument *argument)
{
    size_t size = node->type->size;
    uint64_t *value = arena_allocate(arena, MAX(size, sizeof *value));
    if (!expression_read(node, subject, value))
        return false;

    // The calling convention widens integers.
    if (type_is_integral(node->type) && !by_address) {
        *value = scalar_from_stored(node->type, *value);
        size = sizeof *value;
    }
    *argument = (struct call_argument){value, size, by_address};
    return true;
}

const char *perform_call(node_t node, struct subject subject, void *bytes)
{
    const struct function_call *call = node->call;
    if (!subject.thread.warp)
        return "no thread is stopped";

    AUTO_ARENA struct arena arena = {0};
    struct call_argument with_result[1 + MOST_ARGUMENTS] = {{.is_result = true}};
    struct call_argument *arguments = with_result + 1;
    for (size_t i = 0; i < call->argument_count; i++)
        if (!read_argument(call->arguments[i], call->by_address[i], subject, &arena, &arguments[i]))
            return "an argument has no value here";

    // An object that is in no memory has exactly its declared class, so its table is not needed.
    const struct ptx_function *function = call->callee.function;
    if (call->callee.is_virtual && call->argument_count && !call->by_address[0])
        function = find_override(&call->callee, subject.thread, *(const uint64_t *)arguments[0].bytes);
    if (!function)
        return "it is virtual, and the object's table does not have it";

    size_t result_size = node->type->kind == TYPE_VOID ? 0 : node->type->size;
    size_t hidden = call->callee.takes_result_address;
    return thread_call(subject.thread, function, arguments - hidden, call->argument_count + hidden, bytes, result_size);
}

static struct error *add_argument(const struct node_builder *builder, struct function_call *call, node_t argument)
{
    size_t index = call->argument_count++;
    const struct type *parameter = call->callee.parameters[index];
    bool is_reference = parameter->kind == TYPE_REFERENCE;

    const struct type *wanted = is_reference ? parameter->target : parameter;
    if (!types_match(wanted, argument->type))
        TRY(build_cast(builder, wanted, argument, &argument));

    if (is_reference && argument->kind == NODE_MEMORY)
        TRY(build_unary(builder, '&', argument, &argument));
    else
        call->by_address[index] = is_reference;
    call->arguments[index] = argument;
    return require_addresses(argument);
}

// Makes the call, and gives its result as a value.
static struct error *call_now(const struct node_builder *builder, node_t node, node_t *result)
{
    void *bytes = arena_allocate(builder->arena, MAX(node->type->size, sizeof(uint64_t)));
    if (!builder->environment->makes_no_calls) {
        const char *failure = perform_call(node, builder->environment->subject, bytes);
        if (failure)
            return error_new("Cannot call %s: %s.", called_name(node), failure);
    }

    *result = make_from_bytes(builder, node->type, bytes);
    return NULL;
}

static struct error *build_chosen_call(const struct node_builder *builder, const struct call_request *request,
                                       const struct overload *callee, node_t *result)
{
    struct function_call *call = ARENA_NEW(builder->arena, struct function_call);
    call->name = request->name;
    call->callee = *callee;
    for (size_t i = 0; i < request->argument_count; i++)
        TRY(add_argument(builder, call, request->arguments[i]));

    node_t node = make_node(builder, (struct expression){NODE_CALL, callee->result, .call = call});
    if (builder->environment->subject.thread.warp)
        return call_now(builder, node, result);

    if (node->type->kind == TYPE_VOID)
        return error_new("In a condition, a function must give a value.");
    *result = follow_reference(builder, node);
    return NULL;
}

static struct error *overload_error(const char *name, enum overload_outcome outcome)
{
    if (outcome == OVERLOAD_AMBIGUOUS)
        return error_new("The call of %s is ambiguous. Cast its arguments, or qualify its name.", name);
    if (outcome == OVERLOAD_NONE_FITS)
        return error_new("No %s in the kernel's module takes such arguments.", name);
    return error_new("No device function named \"%s\" can be called here. Only those that the kernel's module was "
                     "compiled with, under -G and not only inlined, can be.",
                     name);
}

// "Class::name", with the class spelt as a function's name has it. Null if the type is no class.
static const char *member_name(const struct node_builder *builder, const struct type *type, const char *name)
{
    const char *class_name = type_exact_name(type) ? type_exact_name(type) : type_class_name(type);
    return class_name ? arena_format(builder->arena, "%s::%s", class_name, name) : NULL;
}

// The same for T::name, where T is a typedef or a template's parameter.
static const char *without_alias(const struct node_builder *builder, const char *name)
{
    struct qualified_name qualified = split_qualifiers(name, builder->arena);
    const char *own = qualified.parts[qualified.count - 1];
    if (qualified.count == 1 || !ends_with(name, own))
        return NULL;

    size_t length = strlen(name) - strlen(own) - strlen("::");
    const struct type *type = type_spelt(builder, arena_string(builder->arena, name, length));
    return type ? member_name(builder, type, own) : NULL;
}

static struct error *build_member_call(const struct node_builder *builder, const char *name, node_t object,
                                       const node_t *arguments, size_t count, node_t *result)
{
    if (object->type->kind == TYPE_POINTER)
        TRY(build_unary(builder, '*', object, &object));
    node_t with_object[MOST_ARGUMENTS] = {object};
    memcpy(with_object + 1, arguments, count * sizeof *arguments);

    struct call_request request = {name, OVERLOAD_MEMBER, with_object, count + 1};
    struct overload callee;
    enum overload_outcome outcome = choose_overload(builder, &request, &callee);
    if (outcome == OVERLOAD_CHOSEN)
        return build_chosen_call(builder, &request, &callee, result);

    // A static member function takes no object.
    const char *qualified = outcome == OVERLOAD_NONE_FITS ? member_name(builder, object->type, name) : NULL;
    if (qualified) {
        request = (struct call_request){qualified, OVERLOAD_FREE, arguments, count};
        if (choose_overload(builder, &request, &callee) == OVERLOAD_CHOSEN)
            return build_chosen_call(builder, &request, &callee, result);
    }
    return overload_error(name, outcome);
}

struct error *build_library_call(const struct node_builder *builder, const char *symbol, const struct type *type,
                                 const node_t *arguments, size_t count, node_t *result)
{
    *result = NULL;
    const struct environment *environment = builder->environment;
    if (!environment || !environment->scope.function)
        return NULL;

    VEC_EACH(each, environment->scope.function->module->functions) {
        struct ptx_function *function = *each;
        if (function->is_kernel || !function->defined || !string_equal(function->name, symbol))
            continue;
        if (!function_parses(function) || function->parameter_count != count)
            return NULL;

        struct overload callee = {.function = function, .result = type};
        for (size_t i = 0; i < count; i++)
            callee.parameters[i] = arguments[i]->type;
        return build_chosen_call(builder, &(struct call_request){symbol, OVERLOAD_FREE, arguments, count}, &callee,
                                 result);
    }
    return NULL;
}

// Inside a member function, f(x) may mean this->f(x). The result is null if there is no such function.
static struct error *build_call_on_this(const struct node_builder *builder, const char *name, const node_t *arguments,
                                        size_t count, node_t *result)
{
    node_t self = NULL;
    error_free(build_name(builder, "this", &self));
    *result = NULL;
    if (!self || self->type->kind != TYPE_POINTER)
        return NULL;

    node_t with_object[MOST_ARGUMENTS] = {object_at(builder, self->type->target, self)};
    memcpy(with_object + 1, arguments, count * sizeof *arguments);
    struct call_request request = {name, OVERLOAD_MEMBER, with_object, count + 1};
    struct overload callee;
    enum overload_outcome outcome = choose_overload(builder, &request, &callee);
    if (outcome == OVERLOAD_AMBIGUOUS)
        return overload_error(name, outcome);
    if (outcome == OVERLOAD_CHOSEN)
        return build_chosen_call(builder, &request, &callee, result);
    return build_presented_call(builder, name, self, arguments, count, result);
}

// The module's own code gives the program's exact result. But it may have only max(int, int), and then a built-in
// function does better for floats than a conversion would.
static struct error *build_free_call(const struct node_builder *builder, const char *name, const node_t *arguments,
                                     size_t count, node_t *result)
{
    struct call_request request = {name, OVERLOAD_FREE, arguments, count};
    struct overload callee;
    enum overload_outcome outcome = choose_overload(builder, &request, &callee);
    const char *respelt = outcome == OVERLOAD_UNKNOWN_NAME ? without_alias(builder, name) : NULL;
    if (respelt) {
        request.name = respelt;
        outcome = choose_overload(builder, &request, &callee);
    }
    if (outcome == OVERLOAD_CHOSEN && overload_is_exact(&callee))
        return build_chosen_call(builder, &request, &callee, result);

    TRY(build_call_on_this(builder, request.name, arguments, count, result));
    if (!*result)
        TRY(build_builtin(builder, name, arguments, count, result));
    if (!*result && count == 0)
        *result = current_group(builder, name);
    if (*result)
        return NULL;

    if (outcome != OVERLOAD_CHOSEN)
        return overload_error(name, outcome);
    return build_chosen_call(builder, &request, &callee, result);
}

struct error *build_call(const struct node_builder *builder, const char *name, node_t object, const node_t *arguments,
                         size_t count, node_t *result)
{
    *result = NULL;
    if (!object && builder->environment->given)
        TRY(builder->environment->given->call(builder, name, arguments, count, result));
    if (!*result)
        TRY(build_presented_call(builder, name, object, arguments, count, result));
    if (*result)
        return NULL;
    if (object)
        return build_member_call(builder, name, object, arguments, count, result);

    if (builtin_comes_first(name))
        TRY(build_builtin(builder, name, arguments, count, result));
    return *result ? NULL : build_free_call(builder, name, arguments, count, result);
}

struct error *build_operator_call(const struct node_builder *builder, const char *sign, node_t left, node_t right,
                                  node_t *result)
{
    const char *name = arena_format(builder->arena, "operator%s", sign);
    TRY(build_presented_call(builder, name, left, &right, right ? 1 : 0, result));
    if (*result)
        return NULL;

    const node_t operands[] = {left, right};
    struct call_request request = {name, OVERLOAD_EITHER, operands, right ? 2 : 1};

    struct overload callee;
    enum overload_outcome outcome = choose_overload(builder, &request, &callee);
    if (outcome == OVERLOAD_CHOSEN)
        return build_chosen_call(builder, &request, &callee, result);
    if (outcome == OVERLOAD_AMBIGUOUS)
        return overload_error(name, outcome);

    node_t culprit = left->type->kind == TYPE_STRUCT || !right ? left : right;
    AUTO_TEXT struct text type = {0};
    type_name(culprit->type, &type);
    return error_new("A value of type %s is not a number or a pointer, and the kernel's module has no %s for it.",
                     type.bytes, name);
}
