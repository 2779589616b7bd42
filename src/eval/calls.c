// Calls in expressions: choosing among the program's own functions, and the few that are built in.
#include "eval/tree.h"

enum { EXACT = 0, PROMOTED = 1, CONVERTED = 4, NO_MATCH = 1000 };

static struct error *build_built_in(const struct builder *builder, int function, node_t argument, node_t *result)
{
    enum { IS_NAN, IS_INFINITE, IS_FINITE };
    if (function == IS_NAN)
        return build_binary(builder, OPERATION_UNEQUAL, argument, argument, result);
    node_t positive = NULL, negated = NULL, zero = make_constant(builder, type_builtin("int"), 0);
    TRY(build_binary(builder, OPERATION_GREATER, argument, zero, &positive));
    TRY(build_binary(builder, OPERATION_SUBTRACT, zero, argument, &negated));
    TRY(build_choice(builder, positive, argument, negated, result));
    if (function > IS_FINITE)
        return NULL;
    node_t infinity = make_constant(builder, type_builtin("double"), double_bits(__builtin_inf()));
    return build_binary(builder, function == IS_INFINITE ? OPERATION_EQUAL : OPERATION_LESS, *result, infinity, result);
}

static bool same_type(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind || a->size != b->size)
        return false;
    if (a->kind == TYPE_STRUCT)
        return a->aggregate->entry == b->aggregate->entry || (a->name && b->name && string_equal(a->name, b->name));
    return a->is_signed == b->is_signed && a->is_brain_float == b->is_brain_float &&
           (!a->target || same_type(a->target, b->target));
}

static bool derives_from(const struct type *type, const struct type *base, unsigned depth)
{
    enum { DEEPEST_BASE = 64 };
    size_t count = 0;
    const struct member *members =
        type->kind == TYPE_STRUCT && depth < DEEPEST_BASE ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (members[i].is_base && (same_type(members[i].type, base) || derives_from(members[i].type, base, depth + 1)))
            return true;
    return false;
}

static unsigned conversion_cost(const struct type *to, const struct type *from)
{
    to = to->kind == TYPE_REFERENCE ? to->target : to;
    if (same_type(to, from))
        return EXACT;
    if (to->kind == TYPE_POINTER && (from->kind == TYPE_POINTER || from->kind == TYPE_ARRAY))
        return same_type(to->target, from->target) ? EXACT
               : to->target->kind == TYPE_VOID || from->target->kind == TYPE_VOID ||
                       derives_from(from->target, to->target, 0)
                   ? CONVERTED
                   : NO_MATCH;
    if (to->kind == TYPE_POINTER && type_is_integral(from)) // As in gdb, an address may be given as a number.
        return 2 * CONVERTED;
    if (!type_is_scalar(to) || !type_is_scalar(from) || to->kind == TYPE_POINTER || from->kind == TYPE_POINTER)
        return derives_from(from, to, 0) ? CONVERTED : NO_MATCH;
    return (to->kind == TYPE_FLOAT) == (from->kind == TYPE_FLOAT) && to->size > from->size ? PROMOTED : CONVERTED;
}

struct candidate {
    const struct ptx_function *function;
    const struct type *result, *parameters[MOST_ARGUMENTS]; // The object, if any, is first, as a reference.
    bool is_member;
    unsigned cost;
    uint64_t slot;
};

// nvcc's debug information does not say what is virtual, but its tables do. Gives the offset plus one, or zero.
static uint64_t virtual_slot(const struct ptx_function *function)
{
    enum { TABLE_HEADER = 16 };
    VEC_EACH(variable, function->module->variables)
        for (size_t i = 0; starts_with((*variable)->name, "_ZTV") && i < (*variable)->relocation_count; i++)
            if (string_equal((*variable)->relocations[i].symbol, function->name))
                return (*variable)->relocations[i].offset - TABLE_HEADER + 1;
    return 0;
}

static char *unqualified_signature(const char *mangled)
{
    AUTO_FREE char *brief = demangle_briefly(mangled);
    AUTO_FREE char *full = demangle(mangled);
    const char *name = strrchr(brief, ':') ? strrchr(brief, ':') + 1 : brief;
    return copy_string(strstr(full, brief) ? strstr(full, brief) + (name - brief) : full);
}

// Gives null unless the object's table has a function of the same name and parameters there.
static const struct ptx_function *overrider(const struct function_call *call, struct thread thread, uint64_t object)
{
    uint64_t table, address;
    if (!thread_read_memory(thread, object, &table, sizeof table) ||
        !thread_read_memory(thread, table + call->slot - 1, &address, sizeof address))
        return NULL;
    const struct ptx_function *found =
        image_function_at(kernel_describe(launch_describe(warp_launch(thread.warp))->kernel)->image, address);
    AUTO_FREE char *wanted = unqualified_signature(call->function->name);
    AUTO_FREE char *actual = found ? unqualified_signature(found->name) : NULL;
    return actual && string_equal(wanted, actual) ? found : NULL;
}

static bool describe(const struct builder *builder, struct ptx_function *function, struct candidate *candidate)
{
    struct error *error = ptx_parse_body(function);
    error_free(error);
    if (error || function->parameter_count > MOST_ARGUMENTS)
        return false;
    struct scope scope = symbols_scope(builder->environment->scope.symbols, function, 0);
    while (scope.routine->caller)
        scope.routine = scope.routine->caller;
    *candidate = (struct candidate){function, scope_result_type(scope)};
    if (scope_parameter_types(scope, candidate->parameters, MOST_ARGUMENTS, &candidate->is_member) !=
        function->parameter_count)
        return false;
    if (candidate->is_member)
        candidate->parameters[0] = type_derive(builder->arena, TYPE_REFERENCE, candidate->parameters[0]->target, 0);
    return candidate->result != NULL;
}

enum membership { FREE_FUNCTION, MEMBER_FUNCTION, EITHER_KIND };

// A base class may have no table of its own, nor any code for a pure function. Then its overrides stand for it.
static bool stands_for_base(const struct builder *builder, struct candidate *candidate, const struct type *object)
{
    if (!candidate->slot || !derives_from(candidate->parameters[0]->target, object, 0))
        return false;
    candidate->parameters[0] = type_derive(builder->arena, TYPE_REFERENCE, object, 0);
    return true;
}

// Doubled, so that constness can break a tie.
static unsigned cost_of(const struct candidate *candidate, const node_t *arguments, size_t count)
{
    unsigned cost = candidate->is_member && candidate->parameters[0]->target->is_const != arguments[0]->type->is_const;
    for (size_t i = 0; i < count; i++)
        cost += 2 * conversion_cost(candidate->parameters[i], arguments[i]->type);
    return cost;
}

static bool are_overrides(const struct candidate *a, const struct candidate *b)
{
    AUTO_FREE char *first = unqualified_signature(a->function->name);
    AUTO_FREE char *second = unqualified_signature(b->function->name);
    return (a->slot || b->slot) && a->cost < NO_MATCH && string_equal(first, second);
}

// Counts the functions of that name, and gives whether one fits better than all others.
static bool choose(const struct builder *builder, const char *name, enum membership membership, const node_t *arguments,
                   size_t count, struct candidate *best, unsigned *named)
{
    struct symbols *symbols = builder->environment->scope.symbols;
    bool is_tied = false;
    *best = (struct candidate){.cost = NO_MATCH};
    for (size_t i = 0; symbols && i < symbols_module(symbols)->functions.count; i++) {
        struct ptx_function *function = symbols_module(symbols)->functions.items[i];
        struct candidate candidate;
        if (function->is_kernel || !function->defined || !name_matches(name, function->name))
            continue;
        ++*named;
        if (!describe(builder, function, &candidate) || function->parameter_count != count ||
            (membership != EITHER_KIND && candidate.is_member != (membership == MEMBER_FUNCTION)))
            continue;
        candidate.slot = candidate.is_member && !strstr(name, "::") ? virtual_slot(function) : 0;
        bool is_stand_in = candidate.is_member && stands_for_base(builder, &candidate, arguments[0]->type);
        candidate.cost = cost_of(&candidate, arguments, count) + (is_stand_in ? 2 * CONVERTED + 2 : 0);
        if (best->function && are_overrides(&candidate, best)) {
            uint64_t slot = candidate.slot ? candidate.slot : best->slot;
            *best = candidate.cost < best->cost ? candidate : *best;
            best->slot = best->slot ? best->slot : slot;
            continue;
        }
        is_tied = candidate.cost == best->cost || (is_tied && candidate.cost > best->cost);
        *best = candidate.cost < best->cost ? candidate : *best;
    }
    return best->function && !is_tied;
}

static struct error *pass(const struct builder *builder, const struct type *type, node_t argument,
                          struct function_call *call)
{
    bool is_reference = type->kind == TYPE_REFERENCE;
    const struct type *wanted = is_reference ? type->target : type;
    if (!same_type(wanted, argument->type))
        TRY(build_cast(builder, wanted, argument, &argument));
    if (is_reference && argument->kind == NODE_MEMORY)
        TRY(build_unary(builder, '&', argument, &argument));
    else
        call->by_address[call->count] = is_reference;
    call->arguments[call->count++] = argument;
    return NULL;
}

const char *perform_call(node_t node, struct subject subject, void *bytes)
{
    AUTO_ARENA struct arena arena = {0};
    const struct function_call *call = node->call;
    struct call_argument arguments[MOST_ARGUMENTS] = {0};
    if (!subject.thread.warp)
        return "no thread is stopped";
    for (size_t i = 0; i < call->count; i++) {
        const struct type *type = call->arguments[i]->type;
        uint64_t *value = arena_allocate(&arena, MAX(type->size, sizeof *value));
        if (!expression_read(call->arguments[i], subject, value))
            return "an argument has no value here";
        bool is_widened = type_is_integral(type) && !call->by_address[i]; // As the calling convention asks.
        if (is_widened)
            *value = scalar_from_stored(type, *value);
        arguments[i] = (struct call_argument){value, is_widened ? sizeof *value : type->size, call->by_address[i]};
    }
    const struct ptx_function *function = call->slot && call->count && !call->by_address[0]
                                              ? overrider(call, subject.thread, *(const uint64_t *)arguments[0].bytes)
                                              : call->function;
    if (!function)
        return "it is virtual, and the object's table does not have it";
    return thread_call(subject.thread, function, arguments, call->count, bytes,
                       node->type->kind == TYPE_VOID ? 0 : node->type->size);
}

// At a stop the call is made at once, and so only once, however often its result is then looked at.
static struct error *build_chosen(const struct builder *builder, const char *name, const struct candidate *chosen,
                                  const node_t *arguments, size_t count, node_t *result)
{
    struct function_call *call = ARENA_NEW(builder->arena, struct function_call);
    call->function = chosen->function;
    call->slot = chosen->slot;
    for (size_t i = 0; i < count; i++)
        TRY(pass(builder, chosen->parameters[i], arguments[i], call));
    node_t node = make_node(builder, (struct expression){NODE_CALL, chosen->result, .name = name, .call = call});
    if (!builder->environment->subject.thread.warp) {
        *result = follow_reference(builder, node);
        return type_is_scalar(node->type) || node->type->kind == TYPE_REFERENCE
                   ? NULL
                   : error_new("In a condition, a function must give a number, a pointer or a reference.");
    }
    void *bytes = arena_allocate(builder->arena, MAX(node->type->size, sizeof(uint64_t)));
    const char *failure =
        builder->environment->makes_no_calls ? NULL : perform_call(node, builder->environment->subject, bytes);
    *result = expression_of_bytes(node->type, bytes, builder->arena);
    return failure ? error_new("Cannot call %s: %s.", name, failure) : NULL;
}

static struct error *explain_choice(const char *name, const struct candidate *best, unsigned named)
{
    if (best->function)
        return error_new("The call of %s is ambiguous. Cast its arguments, or qualify its name.", name);
    if (named)
        return error_new("No %s in the kernel's module takes such arguments.", name);
    return error_new("No device function named \"%s\" can be called here. Only those that the kernel's module was "
                     "compiled with, under -G and not only inlined, can be.",
                     name);
}

struct error *build_call(const struct builder *builder, const char *name, node_t object, const node_t *arguments,
                         size_t count, node_t *result)
{
    int built_in = word_index("isnan|isinf|isfinite|abs|fabs|fabsf", name, strlen(name));
    if (built_in >= 0 && !object && count == 1)
        return build_built_in(builder, built_in, arguments[0], result);
    struct candidate best = {0};
    unsigned named = 0;
    if (!object && choose(builder, name, FREE_FUNCTION, arguments, count, &best, &named))
        return build_chosen(builder, name, &best, arguments, count, result);
    struct error *no_object = object || best.function ? NULL : build_name(builder, "this", &object);
    error_free(no_object);
    if (!object)
        return explain_choice(name, &best, named);
    node_t all[MOST_ARGUMENTS] = {object};
    if (object->type->kind == TYPE_POINTER)
        TRY(build_unary(builder, '*', object, all));
    memcpy(all + 1, arguments, count * sizeof *all);
    return choose(builder, name, MEMBER_FUNCTION, all, count + 1, &best, &named)
               ? build_chosen(builder, name, &best, all, count + 1, result)
               : explain_choice(name, &best, named);
}

struct error *build_operator_call(const struct builder *builder, const char *sign, node_t left, node_t right,
                                  node_t *result)
{
    const char *name = arena_format(builder->arena, "operator%s", sign);
    const node_t operands[] = {left, right};
    struct candidate best;
    unsigned named = 0;
    if (choose(builder, name, EITHER_KIND, operands, right ? 2 : 1, &best, &named))
        return build_chosen(builder, name, &best, operands, right ? 2 : 1, result);
    if (best.function)
        return explain_choice(name, &best, named);
    AUTO_TEXT struct text type = {0};
    type_name((left->type->kind == TYPE_STRUCT || !right ? left : right)->type, &type);
    return error_new("A value of type %s is not a number or a pointer, and the kernel's module has no %s for it.",
                     type.bytes, name);
}
