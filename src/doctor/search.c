// Searches one unit's .loc directives and function names. A *site* is an instruction at which a breakpoint goes.
#include "doctor/search.h"

#include <limits.h>
#include <sys/stat.h>

#include "binary/windows_paths.h"
#include "doctor/triton_search.h"
#include "symbols/code_lines.h"
#include "symbols/implicit.h"
#include "symbols/misplaced.h"
#include "symbols/names.h"
#include "symbols/triton/description.h"

// The user may name a Windows file by any of its tails, or by its path on this machine.
static bool windows_file_matches(const char *typed, const char *path)
{
    AUTO_FREE char *tidy = tidy_path(typed);
    if (!windows_names_equal(base_name(tidy), base_name(path)))
        return false;
    if (windows_path_ends_with(path, tidy))
        return true;

    AUTO_FREE char *in_wsl = windows_path_in_wsl(path);
    if (windows_names_equal(in_wsl, tidy))
        return true;

    AUTO_FREE char *typed_here = path_to_local(tidy);
    AUTO_FREE char *path_here = path_to_local(path);
    struct stat one, other;
    return stat(typed_here, &one) == 0 && stat(path_here, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool file_matches(const char *typed, const char *path)
{
    if (!typed || !path)
        return false;
    if (is_windows_path(path))
        return windows_file_matches(typed, path);
    if (!string_equal(base_name(typed), base_name(path)))
        return false;

    if (ends_with(path, typed)) {
        size_t left_out = strlen(path) - strlen(typed);
        if (left_out == 0 || path[left_out - 1] == '/')
            return true;
    }

    char typed_real[PATH_MAX], path_real[PATH_MAX];
    return realpath(typed, typed_real) && realpath(path, path_real) && string_equal(typed_real, path_real);
}

struct site_search {
    struct symbols *unit;
    const struct ptx_module *module;
    const char *file;     // Null if any file will do.
    bool *is_wanted_file; // By file number.
    bool knows_file;      // Some file of the unit is wanted.
};

// The caller frees `is_wanted_file`.
static struct site_search search_begin(struct symbols *unit, const char *file)
{
    const struct ptx_module *module = symbols_module(unit);
    struct site_search search = {unit, module, file, NEW_ARRAY(bool, module->files.count)};

    for (size_t i = 0; i < module->files.count; i++) {
        const char *path = module->files.items[i];
        if (path && (!file || file_matches(file, path))) {
            search.is_wanted_file[i] = true;
            search.knows_file = true;
        }
    }
    return search;
}

static bool in_file(const struct site_search *search, uint32_t file)
{
    return file < search->module->files.count && search->is_wanted_file[file];
}

static bool is_wanted_line(const struct site_search *search, struct source_position position, unsigned line)
{
    return position.line == line && position.file && file_matches(search->file, position.file);
}

// Lists a function's instructions that are on the line, or are in a call that is inlined there. Each is given in the
// routine that has the line. `line` is later than `asked` if the breakpoint has had to move.
static void list_line_instructions(const struct site_search *search, const struct ptx_function *function,
                                   unsigned asked, unsigned line, scope_list *found)
{
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_location *location = function->body->instructions[i].location;
        if (!location || !location->line)
            continue;

        // Callers are put before their callees, so that a stop is shown before a call is entered.
        size_t first = found->count;
        bool is_on_line = location->line == line && in_file(search, location->file);
        struct scope scope = symbols_scope(search->unit, function, i);
        for (; scope.routine; scope.routine = scope.routine->caller) {
            bool moves_into_routine = line != asked && scope.routine->declared_at.line > asked;
            if (is_on_line && !moves_into_routine && scope_position(scope).line == line &&
                !scope_is_out_of_place(scope))
                VEC_INSERT(*found, first, scope);
            is_on_line = is_wanted_line(search, scope.routine->called_at, line);
        }
    }
}

// With -G, a line's first code in each routine runs whenever the line does.
static void add_first_of_each_routine(const scope_list *instructions, scope_list *sites)
{
    struct number_map has_site = {0}; // By routine.
    VEC_EACH(scope, *instructions) {
        if (number_map_get(&has_site, (uintptr_t)scope->routine))
            continue;
        VEC_PUSH(*sites, *scope);

        // nvcc leaves the end of an inlined call outside its range, where it would be a second site in the caller.
        for (const struct routine *routine = scope->routine; routine; routine = routine->caller)
            number_map_put(&has_site, (uintptr_t)routine, &has_site);
    }
    number_map_release(&has_site);
}

static void add_line_sites(const struct site_search *search, const struct ptx_function *function, unsigned asked,
                           unsigned line, scope_list *sites)
{
    scope_list instructions = {0};
    list_line_instructions(search, function, asked, line, &instructions);

    size_t first = sites->count;
    if (search->module->debug)
        add_first_of_each_routine(&instructions, sites);
    else
        find_line_starts(&instructions, sites);
    VEC_FREE(instructions);

    uint32_t body_start = function_body_start(function);
    for (size_t i = first; i < sites->count; i++)
        sites->items[i].instruction = MAX(sites->items[i].instruction, body_start);
}

// The first line of the wanted file, at or after `line`, that the function has code for. UINT_MAX if there is none.
static unsigned first_line_from(const struct site_search *search, const struct ptx_function *function, unsigned line)
{
    code_line_list lines = {0};
    list_code_lines(search->unit, function, &lines);

    unsigned nearest = UINT_MAX;
    VEC_EACH(each, lines)
        if (each->line >= line && in_file(search, each->file))
            nearest = MIN(nearest, each->line);
    VEC_FREE(lines);
    return nearest;
}

// A line with no code moves to the next that has some, but only within a function that began before it.
static void find_line(const struct site_search *search, unsigned asked, scope_list *sites)
{
    // The next code may be a lambda's, inside the function that holds the line. Then the code after that is tried.
    enum { MOST_TRIES = 2 };
    struct ptx_function *const *functions = search->module->functions.items;
    size_t function_count = search->module->functions.count;
    AUTO_FREE unsigned *next_lines = NEW_ARRAY(unsigned, function_count);
    size_t old_count = sites->count;
    unsigned from = asked;

    for (unsigned tries = 0; tries < MOST_TRIES && sites->count == old_count; tries++) {
        unsigned line = UINT_MAX;
        for (size_t i = 0; i < function_count; i++) {
            next_lines[i] = first_line_from(search, functions[i], from);
            line = MIN(line, next_lines[i]);
        }
        // The optimised form of a Triton kernel lacks many lines, and the marked form will have them.
        if (line == UINT_MAX || (line != asked && triton_is_described(search->unit)))
            return;

        for (size_t i = 0; i < function_count; i++)
            if (next_lines[i] == line && !is_closure_member(functions[i]->name) && function_parses(functions[i]))
                add_line_sites(search, functions[i], asked, line, sites);
        from = line + 1;
    }
}

// A function that was inlined leaves its name in the module's data, as bytes.
static bool may_be_inlined(const struct site_search *search, const char *name)
{
    const char *last_colon = strrchr(name, ':');
    const char *unqualified = last_colon ? last_colon + 1 : name;
    return search->module->lines.count && symbols_mentions(search->unit, unqualified, strcspn(unqualified, "<("));
}

static bool is_wanted_routine(const struct site_search *search, const struct routine *routine, const char *name)
{
    return name_matches(name, routine->name) &&
           (!search->file || file_matches(search->file, routine->declared_at.file));
}

// Each inlined call of the named function gets a site at its first instruction.
static void add_inlined_sites(const struct site_search *search, const struct ptx_function *function, const char *name,
                              scope_list *sites)
{
    struct number_map seen = {0}; // By routine.
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_location *location = function->body->instructions[i].location;
        if (!location || !location->line)
            continue;

        // One instruction may begin several nested calls.
        struct scope scope = symbols_scope(search->unit, function, i);
        while (scope.routine->caller && !number_map_get(&seen, (uintptr_t)scope.routine)) {
            number_map_put(&seen, (uintptr_t)scope.routine, &seen);
            if (is_wanted_routine(search, scope.routine, name))
                VEC_PUSH(*sites, scope);
            scope.routine = scope.routine->caller;
        }
    }
    number_map_release(&seen);
}

static bool begins_in_file(const struct site_search *search, const struct ptx_function *function)
{
    if (!search->file)
        return true;
    return function->line_count && in_file(search, search->module->lines.items[function->first_line].file);
}

bool is_numba_wrapper(const struct ptx_function *function)
{
    return function->module->debug && starts_with(function->name, "_ZN6cudapy");
}

static void find_function(const struct site_search *search, const char *name, scope_list *sites)
{
    bool may_have_inlined_calls = may_be_inlined(search, name);
    VEC_EACH(each, search->module->functions) {
        // A lambda's constructor is demangled with the name of the function around it.
        struct ptx_function *function = *each;
        if (is_closure_member(function->name) || is_numba_wrapper(function))
            continue;

        if (begins_in_file(search, function) && name_matches(name, function->name) && function_parses(function))
            VEC_PUSH(*sites, scope_outermost(symbols_scope(search->unit, function, function_body_start(function))));
        if (may_have_inlined_calls && function_parses(function))
            add_inlined_sites(search, function, name, sites);
    }
}

void search_line(struct symbols *unit, const char *file, unsigned line, scope_list *sites)
{
    struct site_search search = search_begin(unit, file);
    if (search.knows_file && !search_marked_line(unit, file, line, sites))
        find_line(&search, line, sites);
    free(search.is_wanted_file);
}

bool site_is_past_line(struct scope site, unsigned line)
{
    bool is_kernels_own = site.function->is_kernel && !site.routine->caller;
    if (is_kernels_own || scope_position(site).line == line)
        return false;

    // A lambda's name is a bare "operator()" if it is too long to demangle.
    const char *name = site.routine->name;
    bool is_lambda = string_equal(name, "operator()") || (strstr(name, "{lambda") && strstr(name, "::operator()"));
    return is_lambda || site.routine->declared_at.line != line;
}

bool may_be_in_optimised_lambda(const struct library *library, const char *file, unsigned line, unsigned host_line)
{
    unsigned device_line = UINT_MAX;
    VEC_EACH(unit, library->units) {
        struct site_search search = search_begin(*unit, file);
        if (search.knows_file && !search.module->debug)
            VEC_EACH(function, search.module->functions)
                device_line = MIN(device_line, first_line_from(&search, *function, line));
        free(search.is_wanted_file);
    }
    return line < host_line && device_line <= host_line;
}

void search_function(struct symbols *unit, const char *file, const char *name, scope_list *sites)
{
    if (search_marked_function(unit, file, name, sites))
        return;

    struct site_search search = search_begin(unit, file);
    find_function(&search, name, sites);
    free(search.is_wanted_file);
}

const char *search_path(const struct library *library, const char *typed, struct suggestion *suggestion)
{
    VEC_EACH(unit, library->units) {
        VEC_EACH(path, symbols_module(*unit)->files) {
            if (file_matches(typed, *path))
                return *path;
            if (*path && suggestion)
                suggestion_consider(suggestion, base_name(*path));
        }
    }
    return NULL;
}
