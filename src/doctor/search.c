#include "doctor/search.h"

#include <limits.h>

bool file_matches(const char *typed, const char *path)
{
    char typed_real[PATH_MAX], path_real[PATH_MAX];
    if (!typed || !path || !string_equal(base_name(typed), base_name(path)))
        return false;
    size_t extra = strlen(path) - strlen(typed);
    if (ends_with(path, typed) && (extra == 0 || path[extra - 1] == '/'))
        return true;
    return realpath(typed, typed_real) && realpath(path, path_real) && string_equal(typed_real, path_real);
}

// A search of one unit.
struct search {
    struct symbols *unit;
    const struct ptx_module *module;
    const char *file;   // Null for any.
    bool *file_matches; // By file number.
    bool knows_file;
};

static struct search search_begin(struct symbols *unit, const char *file)
{
    const struct ptx_module *module = symbols_module(unit);
    struct search search = {unit, module, file, NEW_ARRAY(bool, module->files.count)};
    for (size_t i = 0; i < module->files.count; i++)
        search.knows_file |= search.file_matches[i] =
            module->files.items[i] && (!file || file_matches(file, module->files.items[i]));
    return search;
}

static bool in_file(const struct search *search, uint32_t file)
{
    return file < search->module->files.count && search->file_matches[file];
}

static bool parses(struct ptx_function *function)
{
    struct error *error = ptx_parse_body(function);
    error_free(error); // Launching it reports the error.
    return !error;
}

static bool ends_straight_run(const struct ptx_instruction *instruction)
{
    return starts_with(instruction->opcode, "br");
}

// With -G, a line's first code in each routine runs whenever the line does. Optimised code may have copies of a line
// in several branches, so there each stretch between branches gets its own.
static void add_line_sites(const struct search *search, const struct ptx_function *function, unsigned asked,
                           unsigned line, scope_list *sites)
{
    struct number_map done = {0};
    uint32_t body_start = function_body_start(function);
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->body->instructions[i];
        if (!search->module->debug && i && ends_straight_run(instruction - 1))
            number_map_clear(&done);
        if (!instruction->location || instruction->location->line != line ||
            !in_file(search, instruction->location->file))
            continue;
        struct scope scope = symbols_scope(search->unit, function, i);
        if (number_map_get(&done, (uintptr_t)scope.routine) ||
            (line != asked && scope.routine->declared_at.line > asked))
            continue;
        number_map_put(&done, (uintptr_t)scope.routine, &done);
        scope.instruction = MAX(i, body_start);
        VEC_PUSH(*sites, scope);
    }
    number_map_release(&done);
}

// The first line at or after `line` that has code in some of the given .loc lines, or UINT_MAX.
static unsigned first_line_from(const struct search *search, size_t first, size_t count, unsigned line)
{
    unsigned nearest = UINT_MAX;
    for (size_t i = first; i < first + count; i++)
        if (search->module->lines.items[i].line >= line && in_file(search, search->module->lines.items[i].file))
            nearest = MIN(nearest, search->module->lines.items[i].line);
    return nearest;
}

// A line with no code moves to the next that has some, but only within a function that began before it.
static void find_line(const struct search *search, unsigned asked, scope_list *sites)
{
    size_t before = sites->count;
    unsigned line = first_line_from(search, 0, search->module->lines.count, asked);
    // The next code may be a lambda's, inside the function that holds the line; then the code after that is tried.
    for (unsigned tries = 0; line != UINT_MAX && tries < 2 && sites->count == before; tries++) {
        VEC_EACH(function, search->module->functions)
            if (first_line_from(search, (*function)->first_line, (*function)->line_count, line) == line &&
                parses(*function))
                add_line_sites(search, *function, asked, line, sites);
        line = first_line_from(search, 0, search->module->lines.count, line + 1);
    }
}

// A function that was inlined leaves its name in the module's data, as bytes.
static bool may_be_inlined(const struct search *search, const char *name)
{
    const char *last = strrchr(name, ':');
    last = last ? last + 1 : name;
    return search->module->lines.count && symbols_mentions(search->unit, last, strcspn(last, "<("));
}

static void add_inlined_sites(const struct search *search, const struct ptx_function *function, const char *name,
                              scope_list *sites)
{
    struct number_map seen = {0};
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_location *location = function->body->instructions[i].location;
        if (!location || !location->line)
            continue;
        for (struct scope scope = symbols_scope(search->unit, function, i);
             scope.routine->caller && !number_map_get(&seen, (uintptr_t)scope.routine);
             scope.routine = scope.routine->caller) {
            number_map_put(&seen, (uintptr_t)scope.routine, &seen);
            if (name_matches(name, scope.routine->name) &&
                (!search->file || file_matches(search->file, scope.routine->declared_at.file)))
                VEC_PUSH(*sites, scope);
        }
    }
    number_map_release(&seen);
}

static void find_function(const struct search *search, const char *name, scope_list *sites)
{
    bool inlined = may_be_inlined(search, name);
    VEC_EACH(each, search->module->functions) {
        struct ptx_function *function = *each;
        bool in_place = !search->file || (function->line_count &&
                                          in_file(search, search->module->lines.items[function->first_line].file));
        if (in_place && name_matches(name, function->name) && parses(function)) {
            struct scope scope = symbols_scope(search->unit, function, function_body_start(function));
            while (scope.routine->caller)
                scope.routine = scope.routine->caller;
            VEC_PUSH(*sites, scope);
        }
        if (inlined && parses(function))
            add_inlined_sites(search, function, name, sites);
    }
}

void search_line(struct symbols *unit, const char *file, unsigned line, scope_list *sites)
{
    struct search search = search_begin(unit, file);
    if (search.knows_file)
        find_line(&search, line, sites);
    free(search.file_matches);
}

void search_function(struct symbols *unit, const char *file, const char *name, scope_list *sites)
{
    struct search search = search_begin(unit, file);
    find_function(&search, name, sites);
    free(search.file_matches);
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
