// Looks a name up among a kernel's variables, and says why one is missing.
#include "eval/triton/names.h"

#include "eval/lookup.h"
#include "symbols/bare/parameters.h"
#include "symbols/triton/statements.h"
#include "symbols/triton/types.h"
#include "symbols/triton/variables.h"

enum { MOST_LISTED_ITEMS = 8 };

static bool is_entry_name(const char *name, const char *argument)
{
    return starts_with(name, argument) && string_equal(name + strlen(argument), ENTRY_SUFFIX);
}

static node_t find_argument_at_launch(const struct node_builder *builder, const char *name)
{
    struct scope scope = builder->environment->scope;
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    for (size_t i = 0; i < kernel->argument_count && !scope.routine->caller; i++) {
        if (is_entry_name(name, kernel->arguments[i].name)) {
            struct variable argument = triton_argument_at_launch(&kernel->arguments[i]);
            return variable_node(builder, &argument);
        }
    }
    return NULL;
}

node_t find_triton_variable(const struct node_builder *builder, const char *name)
{
    variable_list variables = {0};
    scope_variables(builder->environment->scope, &variables);

    node_t found = NULL;
    VEC_EACH(variable, variables)
        if (!found && string_equal(variable->name, name))
            found = variable_node(builder, variable);
    VEC_FREE(variables);
    return found ? found : find_argument_at_launch(builder, name);
}

// What is missing

static bool is_item_of(const char *item, const char *whole)
{
    return starts_with(item, whole) && item[strlen(whole)] && strchr("[.", item[strlen(whole)]);
}

// Says nothing unless the name is that of a tuple, or of an argument that may have changed.
static void explain_related_names(const variable_list *variables, const char *name, struct text *text)
{
    size_t items = 0;
    VEC_EACH(variable, *variables) {
        if (is_entry_name(variable->name, name))
            text_format(text,
                        "The kernel assigns to \"%s\", and its present value is not known here. %s is its value "
                        "at launch.",
                        name, variable->name);
        if (!is_item_of(variable->name, name) || items == MOST_LISTED_ITEMS)
            continue;

        if (items)
            text_format(text, ", %s", variable->name);
        else
            text_format(text, "\"%s\" has several values. Name one of them, such as %s", name, variable->name);
        items++;
    }
    if (items)
        text_add(text, ".");
}

static bool has_variable(const struct triton_statement *statement, const char *name)
{
    for (size_t i = 0; i < statement->variable_count; i++)
        if (string_equal(statement->variables[i].name, name))
            return true;
    return false;
}

static void explain_other_places(struct scope scope, const char *name, struct text *text)
{
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    for (size_t i = 0; i < kernel->statement_count; i++) {
        const struct triton_statement *other = &kernel->statements[i];
        if (other->routine == scope.routine && has_variable(other, name)) {
            text_format(text, " It has one at the start of line %u.", other->position.line);
            return;
        }
    }

    const struct triton_statement *statement = scope_triton_statement(scope);
    for (const struct triton_statement *caller = statement ? statement->caller : NULL; caller;
         caller = caller->caller) {
        if (has_variable(caller, name)) {
            text_format(text, " Its caller %s has one, which `up` reaches.", caller->function);
            return;
        }
    }
}

static void explain_absence(struct scope scope, const variable_list *variables, const char *name, struct text *text)
{
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    if (kernel->statement_count)
        text_format(text, "%s has no variable \"%s\" here.", scope.routine->name, name);
    else
        text_format(text, "No symbol \"%s\".", name);

    size_t length = text->length;
    explain_other_places(scope, name, text);

    struct suggestion suggestion = {name};
    VEC_EACH(variable, *variables)
        suggestion_consider(&suggestion, variable->name);
    if (suggestion.best && text->length == length)
        text_format(text, " Did you mean \"%s\"?", suggestion.best);

    if (!kernel->statement_count)
        text_format(text, " %s", advice_on_triton_locals(kernel));
}

struct error *explain_missing_triton_name(const struct node_builder *builder, const char *name)
{
    struct scope scope = builder->environment->scope;
    variable_list variables = {0};
    scope_variables(scope, &variables);

    AUTO_TEXT struct text message = {0};
    explain_related_names(&variables, name, &message);
    if (!message.length)
        explain_absence(scope, &variables, name, &message);

    VEC_FREE(variables);
    return error_of_kind(ERROR_UNKNOWN_NAME, "%s", text_string(&message));
}

// With num_ctas, a program instance is a cluster of blocks.
node_t program_coordinate(const struct node_builder *builder, bool is_count, unsigned axis)
{
    const struct type *type = triton_type_named("int32");
    node_t blocks = make_conversion(builder, type, make_coordinate(builder, is_count ? GRID_SIZE : BLOCK_INDEX, axis));

    uint32_t per_program = builder->environment->scope.function->required_cluster[axis];
    if (per_program <= 1)
        return blocks;
    return make_operation(builder, OPERATION_DIVIDE, type, blocks, make_constant(builder, type, per_program));
}
