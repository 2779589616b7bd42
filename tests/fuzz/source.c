// The outline of a C++ source file.
#include "symbols/source/outline.h"
#include "targets.h"

void fuzz_source(struct bytes input)
{
    AUTO_ARENA struct arena arena = {0};
    const struct outline *outline = outline_source(arena_string(&arena, (const char *)input.data, input.size), &arena);

    // Its users index tables by these lines.
    for (const struct outline_function *function = outline->functions; function; function = function->next)
        for (const struct outline_variable *variable = function->variables; variable; variable = variable->next)
            if (!variable->line || variable->line > outline->line_count)
                abort();
}
