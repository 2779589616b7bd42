// Ranks the functions that a call could mean.
#include "eval/overloads.h"

#include "eval/bases.h"
#include "eval/parse_cast.h"
#include "symbols/names.h"
#include "symbols/template_names.h"

// What it costs to pass an argument. The others are even, so that constness only ever breaks a tie.
enum {
    COST_EXACT = 0,
    COST_OTHER_CONSTNESS = 1,
    COST_PROMOTION = 2,
    COST_CONVERSION = 8,
    COST_OVERRIDE_FOR_BASE = 10,
    COST_NUMBER_AS_POINTER = 16,
    COST_LIMIT = 1000, // A function whose total is this or more does not fit.
    COST_NO_MATCH = 2 * COST_LIMIT,
};

bool types_match(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind || a->size != b->size)
        return false;
    if (a->kind == TYPE_STRUCT)
        return a->aggregate->entry == b->aggregate->entry || (a->name && b->name && string_equal(a->name, b->name));
    if (a->is_signed != b->is_signed || a->is_brain_float != b->is_brain_float)
        return false;
    return !a->target || types_match(a->target, b->target);
}

static bool derives_from(const struct type *type, const struct type *base, unsigned depth)
{
    if (type->kind != TYPE_STRUCT || depth >= DEEPEST_BASE)
        return false;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++) {
        if (!members[i].is_base)
            continue;
        if (types_match(members[i].type, base) || derives_from(members[i].type, base, depth + 1))
            return true;
    }
    return false;
}

bool class_derives_from(const struct type *type, const struct type *base)
{
    return derives_from(type, base, 0);
}

// For a pointer to `from` that is passed as a pointer to `to`.
static unsigned pointer_conversion_cost(const struct type *to, const struct type *from)
{
    if (types_match(to, from))
        return COST_EXACT;
    if (to->kind == TYPE_VOID || from->kind == TYPE_VOID || derives_from(from, to, 0))
        return COST_CONVERSION;
    return COST_NO_MATCH;
}

static bool is_number(const struct type *type)
{
    return type_is_scalar(type) && type->kind != TYPE_POINTER;
}

static unsigned conversion_cost(const struct type *to, const struct type *from)
{
    if (to->kind == TYPE_REFERENCE)
        to = to->target;
    if (types_match(to, from))
        return COST_EXACT;

    if (to->kind == TYPE_POINTER && (from->kind == TYPE_POINTER || from->kind == TYPE_ARRAY))
        return pointer_conversion_cost(to->target, from->target);
    if (to->kind == TYPE_POINTER && type_is_integral(from)) // As in gdb, an address may be given as a number.
        return COST_NUMBER_AS_POINTER;
    if (!is_number(to) || !is_number(from))
        return derives_from(from, to, 0) ? COST_CONVERSION : COST_NO_MATCH;

    bool is_same_family = (to->kind == TYPE_FLOAT) == (from->kind == TYPE_FLOAT);
    return is_same_family && to->size > from->size ? COST_PROMOTION : COST_CONVERSION;
}

// "area(int)" for Shape::area(int). The caller frees it.
static char *unqualified_signature(const char *mangled)
{
    AUTO_FREE char *brief = demangle_briefly(mangled);
    AUTO_FREE char *full = demangle(mangled);
    const char *qualified = strstr(full, brief);
    if (!qualified)
        return copy_string(full);

    const char *last_colon = strrchr(brief, ':');
    return copy_string(last_colon ? qualified + (last_colon + 1 - brief) : qualified);
}

bool signatures_match(const struct ptx_function *a, const struct ptx_function *b)
{
    AUTO_FREE char *first = unqualified_signature(a->name);
    AUTO_FREE char *second = unqualified_signature(b->name);
    return string_equal(first, second);
}

// nvcc's debug information does not say which functions are virtual, but the module's virtual tables do.
static bool find_in_virtual_tables(const struct ptx_function *function, uint64_t *offset)
{
    enum { TABLE_HEADER_SIZE = 16 }; // An object points past the header.

    VEC_EACH(each, function->module->variables) {
        const struct ptx_variable *table = *each;
        if (!starts_with(table->name, "_ZTV"))
            continue;

        for (size_t i = 0; i < table->relocation_count; i++) {
            if (string_equal(table->relocations[i].symbol, function->name)) {
                *offset = table->relocations[i].offset - TABLE_HEADER_SIZE;
                return true;
            }
        }
    }
    return false;
}

// Gives false if the debug information does not have the types of the function's result and all its parameters.
static bool read_overload(const struct node_builder *builder, struct ptx_function *function, struct overload *overload)
{
    if (!function_parses(function) || function->parameter_count > MOST_ARGUMENTS)
        return false;

    struct scope scope = scope_outermost(symbols_scope(builder->environment->scope.symbols, function, 0));
    *overload = (struct overload){.function = function, .result = scope_result_type(scope)};
    size_t count = scope_parameter_types(scope, overload->parameters, MOST_ARGUMENTS, &overload->is_member);
    if (!overload->result)
        return false;

    overload->parameter_count = count;
    const struct type *result_by_address = scope_result_by_address(scope);
    if (result_by_address) {
        overload->result = result_by_address;
        overload->takes_result_address = true;
    }
    if (count + overload->takes_result_address != function->parameter_count)
        return false;

    if (overload->is_member)
        overload->parameters[0] = type_reference_to(builder->arena, overload->parameters[0]->target);
    return true;
}

// Works out how a member function would be reached from the call's object, and what that costs.
static void bind_to_object(const struct node_builder *builder, const struct call_request *request,
                           struct overload *overload)
{
    const struct type *object = request->arguments[0]->type;
    bool is_qualified = strstr(request->name, "::"); // Base::f() means that very function.
    if (!is_qualified)
        overload->is_virtual = find_in_virtual_tables(overload->function, &overload->table_offset);

    // A base class may have no table of its own, nor any code for a pure function. Then an override stands for it.
    if (overload->is_virtual && derives_from(overload->parameters[0]->target, object, 0)) {
        overload->parameters[0] = type_reference_to(builder->arena, object);
        overload->cost += COST_OVERRIDE_FOR_BASE;
    }

    if (overload->parameters[0]->target->is_const != object->is_const)
        overload->cost += COST_OTHER_CONSTNESS;
}

// Gives false if the function has the wrong kind or number of parameters for the call.
static bool rate_overload(const struct node_builder *builder, const struct call_request *request,
                          struct ptx_function *function, struct overload *overload)
{
    if (!read_overload(builder, function, overload) || overload->parameter_count != request->argument_count)
        return false;
    if (request->kind != OVERLOAD_EITHER && overload->is_member != (request->kind == OVERLOAD_MEMBER))
        return false;

    if (overload->is_member)
        bind_to_object(builder, request, overload);
    for (size_t i = 0; i < request->argument_count; i++)
        overload->cost += conversion_cost(overload->parameters[i], request->arguments[i]->type);
    return true;
}

static bool are_overrides(const struct overload *a, const struct overload *b)
{
    return (a->is_virtual || b->is_virtual) && signatures_match(a->function, b->function);
}

// Overrides of one virtual function are no rivals, since the object's table picks among them. The better fit is kept,
// and it is virtual if either is.
static void merge_overrides(struct overload *best, const struct overload *candidate)
{
    struct overload other = *candidate;
    if (candidate->cost < best->cost) {
        other = *best;
        *best = *candidate;
    }

    if (!best->is_virtual) {
        best->is_virtual = true;
        best->table_offset = other.table_offset;
    }
}

bool overload_is_exact(const struct overload *overload)
{
    return overload->cost < COST_PROMOTION;
}

static bool template_arguments_match(const struct node_builder *builder, const char *typed, const char *actual)
{
    int64_t typed_number, actual_number;
    if (template_argument_number(typed, &typed_number) && template_argument_number(actual, &actual_number))
        return typed_number == actual_number;
    if (string_equal(plain_type_name(typed, builder->arena), plain_type_name(actual, builder->arena)))
        return true;

    const struct type *typed_type = type_spelt(builder, typed);
    const struct type *actual_type = typed_type ? type_spelt(builder, actual) : NULL;
    return actual_type && types_match(typed_type, actual_type);
}

// A call gives only the first of a template's arguments, if the others follow from the function's own.
static bool is_called(const struct node_builder *builder, const char *name, const struct ptx_function *function)
{
    if (name_matches(name, function->name))
        return true;
    if (!ends_with(name, ">") || strstr(name, "operator"))
        return false;

    struct template_name typed = split_template_name(name, builder->arena);
    if (!name_matches(typed.base, function->name))
        return false;

    AUTO_FREE char *brief = demangle_briefly(function->name);
    struct template_name actual = split_template_name(brief, builder->arena);
    if (typed.count > actual.count)
        return false;
    for (size_t i = 0; i < typed.count; i++)
        if (!template_arguments_match(builder, typed.arguments[i], actual.arguments[i]))
            return false;
    return true;
}

enum overload_outcome choose_overload(const struct node_builder *builder, const struct call_request *request,
                                      struct overload *chosen)
{
    struct symbols *symbols = builder->environment->scope.symbols;
    if (!symbols)
        return OVERLOAD_UNKNOWN_NAME;

    enum overload_outcome outcome = OVERLOAD_UNKNOWN_NAME;
    *chosen = (struct overload){.cost = COST_LIMIT};
    VEC_EACH(each, symbols_module(symbols)->functions) {
        struct ptx_function *function = *each;
        if (function->is_kernel || !function->defined || !is_called(builder, request->name, function))
            continue;
        if (outcome == OVERLOAD_UNKNOWN_NAME)
            outcome = OVERLOAD_NONE_FITS;

        struct overload candidate;
        if (!rate_overload(builder, request, function, &candidate) || candidate.cost >= COST_LIMIT)
            continue;

        if (chosen->function && are_overrides(&candidate, chosen)) {
            merge_overrides(chosen, &candidate);
        } else if (candidate.cost < chosen->cost) {
            *chosen = candidate;
            outcome = OVERLOAD_CHOSEN;
        } else if (candidate.cost == chosen->cost) {
            outcome = OVERLOAD_AMBIGUOUS;
        }
    }
    return outcome;
}
