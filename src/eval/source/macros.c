// The macros are those in force at the scope's line.
#include "eval/source/macros.h"

#include "symbols/globals.h"
#include "symbols/source/sites.h"
#include "symbols/triton/description.h"

static bool has_variable(const char *name, const void *context)
{
    const struct scope *scope = context;
    if (!scope->function)
        return false;

    variable_list variables = {0};
    scope_variables_named(*scope, name, &variables);
    bool is_local = false;
    VEC_EACH(variable, variables)
        is_local |= string_equal(variable->name, name) && !variable->is_left_out;
    VEC_FREE(variables);

    struct variable global;
    return is_local || scope_find_global(*scope, name, &global);
}

struct error *expand_source_macros(const char **text, const struct environment *environment, struct arena *arena)
{
    if (environment->given || scope_triton_kernel(environment->scope))
        return NULL;

    struct source_site site = source_site_of(environment->scope, false);
    return source_expand(&site, *text, (struct variable_test){has_variable, &environment->scope}, arena, text);
}
