// Walks the names in the loaded device code.
#include "debugger/breakpoints/names.h"

#include "debugger/state.h"
#include "eval/bare_names.h"
#include "symbols/globals.h"
#include "symbols/host.h"
#include "symbols/names.h"

typedef void name_visitor(void *context, const char *name);

static void visit_places(const struct ptx_module *module, name_visitor *visit, void *context)
{
    VEC_EACH(function, module->functions) {
        AUTO_FREE char *name = demangle_briefly((*function)->name);
        name[strcspn(name, "<")] = 0; // A template's bare name stands for all its instances.
        visit(context, name);
    }

    VEC_EACH(path, module->files)
        if (*path && !is_system_source(*path))
            visit(context, base_name(*path));
}

static void visit_variables(struct scope scope, name_visitor *visit, void *context)
{
    variable_list variables = {0};
    scope_variables(scope, &variables);
    scope_globals(scope, &variables);
    collect_bare_statics(scope, true, &variables);
    collect_bare_statics(scope, false, &variables);
    VEC_EACH(variable, variables)
        visit(context, variable->name);
    VEC_FREE(variables);
}

void debugger_visit_names(struct debugger *debugger, bool places, name_visitor *visit, void *context)
{
    load_own_code(debugger);
    if (places) {
        VEC_EACH(unit, debugger->library.units)
            visit_places(symbols_module(*unit), visit, context);
        return;
    }

    const struct stack_frame *frame = focus_frame(debugger, debugger->focus.selected);
    if (frame)
        visit_variables(frame->scope, visit, context);
}

bool is_kernel_name(const struct debugger *debugger, const char *name)
{
    VEC_EACH(unit, debugger->library.units)
        VEC_EACH(function, symbols_module(*unit)->functions)
            if ((*function)->is_kernel && name_matches(name, (*function)->name))
                return true;
    return false;
}
