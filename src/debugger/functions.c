// Walks the functions of the loaded device code, and those of the host's debug information.
#include "debugger/functions.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/pattern.h"
#include "debugger/host/binaries.h"
#include "debugger/state.h"
#include "doctor/search.h"
#include "symbols/entries.h"
#include "symbols/host.h"
#include "symbols/names.h"

struct function_matcher {
    const char *file;
    regex_t pattern;
    struct arena *arena;
    VEC(const char *) names; // A name may be here many times.
};

// A lambda's name would match the pattern of the function that holds it.
static bool is_made_up(const char *name)
{
    return starts_with(name, "__") || starts_with(name, "_GLOBAL__") || strstr(name, LAUNCH_STUB_PREFIX) ||
           strstr(name, "{lambda") || string_equal(name, "operator()");
}

// `file` is null for device code without lines.
static void consider(struct function_matcher *matcher, const char *symbol, const char *file)
{
    if (!symbol || (file && is_system_source(file)) || (matcher->file && !file_matches(matcher->file, file)))
        return;

    AUTO_FREE char *name = demangle_briefly(symbol);
    if (!is_made_up(name) && regexec(&matcher->pattern, name, 0, NULL, 0) == 0)
        VEC_PUSH(matcher->names, arena_format(matcher->arena, "%s", name));
}

static void visit_inlined(struct symbols *unit, struct ptx_function *function, device_function_visitor *visit,
                          void *context)
{
    struct number_map seen = {0}; // By routine.
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        const struct routine *routine = symbols_scope(unit, function, i).routine;
        for (; routine->caller && !number_map_get(&seen, (uintptr_t)routine); routine = routine->caller) {
            number_map_put(&seen, (uintptr_t)routine, &seen);
            visit(context,
                  &(struct device_function){routine->symbol ? routine->symbol : routine->name, routine->declared_at});
        }
    }
    number_map_release(&seen);
}

void visit_device_functions(struct debugger *debugger, device_function_visitor *visit, void *context)
{
    load_own_code(debugger);
    VEC_EACH(unit, debugger->library.units) {
        const struct ptx_module *module = symbols_module(*unit);
        VEC_EACH(each, module->functions) {
            struct ptx_function *function = *each;
            struct device_function own = {.symbol = function->name, .is_kernel = function->is_kernel};
            if (function->line_count) {
                struct ptx_line first = module->lines.items[function->first_line];
                own.position = (struct source_position){ptx_file_name(module, first.file), first.line};
            }

            visit(context, &own);
            if (function->line_count && function_parses(function))
                visit_inlined(*unit, function, visit, context);
        }
    }
}

static void consider_device_function(void *matcher, const struct device_function *function)
{
    if (function->position.file || function->is_kernel)
        consider(matcher, function->symbol, function->position.file);
}

static int consider_host_function(Dwarf_Die *function, void *matcher)
{
    const char *file = dwarf_decl_file(function);
    bool has_code = dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges);
    if (file && has_code && !dwarf_hasattr_integrate(function, DW_AT_artificial))
        consider(matcher, entry_symbol_name(function), file);
    return DWARF_CB_OK;
}

static void consider_host_code(struct function_matcher *matcher, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;

    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    Dwarf_CU *at = NULL;
    Dwarf_Die unit;
    while (dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0)
        dwarf_getfuncs(&unit, consider_host_function, matcher, 0);
    dwarf_end(dwarf);
    close(descriptor);
}

static void consider_all(struct debugger *debugger, struct function_matcher *matcher)
{
    visit_device_functions(debugger, consider_device_function, matcher);

    consider_host_code(matcher, debugger->executable.path);
    if (debugger->host.pid)
        host_list_binaries(debugger, debugger->host.pid);
    VEC_EACH(binary, debugger->host.binaries)
        if (is_other_binary(debugger, binary))
            consider_host_code(matcher, binary->path);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct error *debugger_match_functions(struct debugger *debugger, const char *file, const char *pattern,
                                       struct arena *arena, const char ***names, size_t *count)
{
    struct function_matcher matcher = {.file = file, .arena = arena};
    TRY(compile_pattern(&matcher.pattern, pattern, 0));
    consider_all(debugger, &matcher);
    regfree(&matcher.pattern);

    if (matcher.names.count)
        qsort(matcher.names.items, matcher.names.count, sizeof *matcher.names.items, compare_names);
    *names = ARENA_ARRAY(arena, const char *, matcher.names.count);
    *count = 0;
    VEC_EACH(name, matcher.names)
        if (!*count || !string_equal(*name, (*names)[*count - 1]))
            (*names)[(*count)++] = *name;
    VEC_FREE(matcher.names);
    return NULL;
}
