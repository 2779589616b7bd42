// Goes back through the statement's operations for as long as one has an input that is as bad as its result.
#include "debugger/why/causes.h"

#include "debugger/why/numbers.h"
#include "debugger/why/records.h"
#include "debugger/why/sites.h"
#include "device/reports/float_operations.h"

enum { MOST_CAUSE_STEPS = 4096 };

struct cause_search {
    struct explanation *why;
    struct why_record *record;
    enum float_class class;
    struct float_culprit culprit;
};

static void add_operand(struct float_culprit *culprit, enum ptx_type type, const struct flow_node *source)
{
    if (culprit->operand_count == COUNT_OF(culprit->operands))
        return;
    culprit->operand_type = (uint8_t)type;
    culprit->operands[culprit->operand_count++] = number_of(type, source->value, source->place.size);
}

// Moves on to an input that is as bad, if there is one. Otherwise it leaves the operation as the culprit.
static struct error *descend(struct cause_search *search, struct flow_node *node, enum ptx_type *type, bool *has_moved)
{
    AUTO_FREE struct flow_input *inputs = copy_of(node->inputs, node->input_count * sizeof *inputs);
    search->culprit = (struct float_culprit){.mnemonic = (uint8_t)node->mnemonic, .type = (uint8_t)*type};
    if (node->kind == FLOW_PRODUCT)
        search->culprit.mnemonic = PTX_MMA;
    if (node->kind == FLOW_ATOMIC)
        search->culprit.mnemonic = PTX_ADD;

    *has_moved = false;
    for (size_t i = 0; i < node->input_count; i++) {
        if (inputs[i].role != FLOW_DATA)
            continue;

        struct flow_node source;
        TRY(record_trace(search->why, search->record, inputs[i].place, &source));
        enum ptx_type read_as = only_moves(node) ? *type : refine_type(*type, inputs[i].type, source.place.size);
        enum float_class class = finite_classify(read_as, source.value);
        if (class >= search->class && source.call && source.kind < FLOW_PARTS) {
            *node = source;
            *type = read_as;
            *has_moved = true;
            return NULL;
        }

        search->culprit.has_infinite_operand |= class == CLASS_INFINITE;
        add_operand(&search->culprit, read_as, &source);
    }
    return NULL;
}

// Functions of the math library

// The outermost call of a library's that the node is in, or null.
static const struct flow_call *find_library_call(const struct flow_node *node, const struct why_site *site)
{
    const struct flow_call *call = node->call;
    while (call->depth > site->call_depth + 1)
        call = call->caller;
    return call->depth > site->call_depth ? call : NULL;
}

// Looks through all that went into the result for the call's arguments. They are found in no order, so this gives up on
// a function that has several.
static struct error *find_argument(struct cause_search *search, const struct flow_node *result,
                                   const struct flow_call *call, struct flow_node *argument)
{
    VEC(struct flow_place) places = {0};
    VEC_PUSH(places, result->place);
    struct number_map seen = {0};
    struct error *error = NULL;
    *argument = (struct flow_node){0};

    for (size_t i = 0; i < MIN(places.count, MOST_CAUSE_STEPS) && !error && !argument->call; i++) {
        struct flow_node node = {0};
        error = record_trace(search->why, search->record, places.items[i], &node);
        uint64_t key = hash_place(search->record, node.place);
        if (error || !node.call || number_map_get(&seen, key))
            continue;

        number_map_put(&seen, key, search);
        if (node.kind == FLOW_ARGUMENT && node.written_call == call)
            *argument = node;
        for (size_t k = 0; k < node.input_count && node.call->depth >= call->depth; k++)
            VEC_PUSH(places, node.inputs[k].place);
    }

    VEC_FREE(places);
    number_map_release(&seen);
    return error;
}

// The user knows what logf was given, and nothing of its steps. `result` is the first of those that was met.
static struct error *blame_call(struct cause_search *search, const struct flow_node *result, enum ptx_type type,
                                const char **cause)
{
    const struct flow_call *call = find_library_call(result, site_of(search->why, result));
    const char *name = call->function->name;
    if (starts_with(name, "_Z"))
        return NULL;

    struct flow_node argument = {0};
    if (call->function->parameter_count == 1)
        TRY(find_argument(search, result, call, &argument));
    if (!argument.call) {
        const char *made = search->class == CLASS_NAN ? "a NaN" : "an infinity";
        *cause = arena_format(&search->why->arena, "%s makes %s", name, made);
        return NULL;
    }

    search->culprit = (struct float_culprit){.function = name, .type = (uint8_t)type};
    add_operand(&search->culprit, argument.place.size == sizeof(double) ? PTX_F64 : PTX_F32, &argument);
    return NULL;
}

// Wording

static bool has_zero_operand(const struct float_culprit *culprit)
{
    return culprit->operand_count && culprit->operands[culprit->operand_count - 1] == 0;
}

static const char *name_fault(const struct float_culprit *culprit, enum float_class class)
{
    bool divides = culprit->mnemonic == PTX_DIV || culprit->mnemonic == PTX_RCP || culprit->mnemonic == PTX_RSQRT;
    bool is_root = culprit->function ? strstr(culprit->function, "sqrt") != NULL
                                     : culprit->mnemonic == PTX_SQRT || culprit->mnemonic == PTX_RSQRT;
    if (class == CLASS_NAN)
        return is_root ? ", as the square root of a negative number" : "";
    if (has_zero_operand(culprit) && divides)
        return ", as a division by zero";

    bool is_pole = has_zero_operand(culprit) && (culprit->function || culprit->mnemonic == PTX_LG2);
    bool may_overflow = !culprit->function || strstr(culprit->function, "exp");
    return may_overflow && !is_pole ? ", by overflow" : "";
}

struct error *describe_cause(struct explanation *why, const struct why_statement *statement, enum float_class class,
                             const char **cause)
{
    struct cause_search search = {why, statement->record, class};
    struct flow_node node, in_library = {0};
    enum ptx_type type = statement->ptx_type, library_type = type;
    TRY(record_trace(why, search.record, statement->place, &node));

    bool has_moved = node.call != NULL;
    for (unsigned step = 0; has_moved && step < MOST_CAUSE_STEPS; step++) {
        const struct why_site *site = site_of(why, &node);
        if (site_is_in_users_call(site)) {
            in_library.call = NULL;
        } else if (!in_library.call) {
            in_library = node;
            library_type = type;
        }
        TRY(descend(&search, &node, &type, &has_moved));
    }

    if (in_library.call)
        TRY(blame_call(&search, &in_library, library_type, cause));
    if (*cause)
        return NULL;

    AUTO_TEXT struct text text = {0};
    if (only_moves(&node) && !search.culprit.function) {
        text_format(&text, "this line makes %s", class == CLASS_NAN ? "a NaN" : "an infinity");
    } else {
        describe_float_operation(&text, &search.culprit, class == CLASS_NAN);
        text_add(&text, name_fault(&search.culprit, class));
    }
    *cause = arena_format(&why->arena, "%s", text_string(&text));
    return NULL;
}
