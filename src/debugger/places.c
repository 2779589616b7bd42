// Finds the instructions that FILE:LINE or a function's name stands for, or says why there are none.
#include <ctype.h>
#include <limits.h>

#include "debugger/session.h"
#include "symbols/host.h"

static bool file_matches(const char *typed, const char *path)
{
    char typed_real[PATH_MAX], path_real[PATH_MAX];
    if (!typed || !path || !string_equal(base_name(typed), base_name(path)))
        return false;
    size_t extra = strlen(path) - strlen(typed);
    if (ends_with(path, typed) && (extra == 0 || path[extra - 1] == '/'))
        return true;
    return realpath(typed, typed_real) && realpath(path, path_real) && string_equal(typed_real, path_real);
}

static const char *default_file(struct debugger *debugger)
{
    if (debugger->selected < debugger->frames.count)
        return debugger->frames.items[debugger->selected].position.file;
    VEC_EACH(unit, debugger->library.units) {
        const struct ptx_module *module = symbols_module(*unit);
        VEC_EACH(function, module->functions) {
            const char *file = (*function)->line_count
                                   ? ptx_file_name(module, module->lines.items[(*function)->first_line].file)
                                   : NULL;
            if ((*function)->is_kernel && file && !is_system_source(file))
                return file;
        }
    }
    return NULL;
}

static char *unquoted(const char *text, size_t length)
{
    bool quoted = length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0];
    return strndup(text + quoted, length - 2 * (size_t)quoted);
}

struct error *place_parse(struct debugger *debugger, const char *text, struct place_name *place)
{
    load_preview(debugger);
    *place = (struct place_name){0};
    AUTO_FREE char *whole = unquoted(text, strlen(text));
    const char *colon = NULL;
    for (const char *at = whole; *at; at++)
        colon = at[0] == ':' && at[1] != ':' && (at == whole || at[-1] != ':') ? at : colon;
    const char *rest = skip_spaces(colon ? colon + 1 : whole);
    bool relative = !colon && (!*rest || *rest == '+' || *rest == '-');
    if (!relative && (!*rest || *rest == '*' || colon == whole))
        return error_new("\"%s\" is not a place. Write FILE:LINE, LINE or FUNCTION.", text);
    if (!relative && !isdigit((unsigned char)*rest)) {
        *place =
            (struct place_name){colon ? unquoted(whole, (size_t)(colon - whole)) : NULL, unquoted(rest, strlen(rest))};
        return NULL;
    }
    char *end;
    long line = strtol(rest, &end, 10);
    if (relative && (debugger->selected >= debugger->frames.count || !default_file(debugger)))
        return error_new("There is no current line. Write FILE:LINE or FUNCTION.");
    line += relative && line < INT_MAX ? debugger->frames.items[debugger->selected].position.line : 0;
    if (*end || line < 1 || line > INT_MAX)
        return error_new("\"%s\" is not a line number.", rest);
    if (!colon && !default_file(debugger))
        return error_new("No device code with line information is loaded. Write FILE:LINE, and build with nvcc -G.");
    *place = (struct place_name){colon ? unquoted(whole, (size_t)(colon - whole)) : copy_string(default_file(debugger)),
                                 NULL, (unsigned)line};
    return NULL;
}

void place_release(struct place_name *place)
{
    free(place->file);
    free(place->function);
}

// A search of one unit.
struct search {
    struct symbols *unit;
    const struct ptx_module *module;
    bool *file_matches; // By file number.
    bool knows_file;
};

static struct search search_begin(struct symbols *unit, const char *file)
{
    const struct ptx_module *module = symbols_module(unit);
    struct search search = {unit, module, NEW_ARRAY(bool, module->files.count)};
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

static void add_site(struct scope scope, site_list *sites)
{
    VEC_PUSH(*sites, {scope, scope_position(scope)});
}

static bool ends_straight_run(const struct ptx_instruction *instruction)
{
    return starts_with(instruction->opcode, "br");
}

// With -G, a line's first code in each routine runs whenever the line does. Optimised code may have copies of a line
// in several branches, so there each stretch between branches gets its own.
static void add_line_sites(const struct search *search, const struct ptx_function *function, unsigned asked,
                           unsigned line, site_list *sites)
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
        add_site(scope, sites);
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
static void find_line(const struct search *search, unsigned asked, site_list *sites)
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

static void add_inlined_sites(const struct search *search, const struct ptx_function *function,
                              const struct place_name *place, site_list *sites)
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
            if (name_matches(place->function, scope.routine->name) &&
                (!place->file || file_matches(place->file, scope.routine->declared_at.file)))
                add_site(scope, sites);
        }
    }
    number_map_release(&seen);
}

static void find_function(const struct search *search, const struct place_name *place, site_list *sites)
{
    bool inlined = may_be_inlined(search, place->function);
    VEC_EACH(each, search->module->functions) {
        struct ptx_function *function = *each;
        bool in_place = !place->file || (function->line_count &&
                                         in_file(search, search->module->lines.items[function->first_line].file));
        if (in_place && name_matches(place->function, function->name) && parses(function)) {
            struct scope scope = symbols_scope(search->unit, function, function_body_start(function));
            while (scope.routine->caller)
                scope.routine = scope.routine->caller;
            add_site(scope, sites);
        }
        if (inlined && parses(function))
            add_inlined_sites(search, function, place, sites);
    }
}

void place_find(struct debugger *debugger, const struct place_name *place, size_t first_unit, site_list *sites)
{
    for (size_t i = first_unit; i < debugger->library.units.count; i++) {
        struct search search = search_begin(debugger->library.units.items[i], place->file);
        if (place->function)
            find_function(&search, place, sites);
        else if (search.knows_file)
            find_line(&search, place->line, sites);
        free(search.file_matches);
    }
}

static const char *known_path(const struct debugger *debugger, const char *typed, struct suggestion *suggestion)
{
    VEC_EACH(unit, debugger->library.units) {
        VEC_EACH(path, symbols_module(*unit)->files) {
            if (file_matches(typed, *path))
                return *path;
            if (*path && suggestion)
                suggestion_consider(suggestion, base_name(*path));
        }
    }
    return NULL;
}

// What is wrong with the code that has been seen, which may be where the place is.
static bool add_defects(const struct debugger *debugger, bool needs_lines, struct text *text)
{
    VEC_EACH(package, debugger->library.packages) {
        if ((*package)->problem) {
            text_format(text, " Some device code cannot be read: %s.", (*package)->problem);
            return true;
        }
    }
    VEC_EACH(unit, debugger->library.units) {
        const struct ptx_module *module = symbols_module(*unit);
        if (module->functions.count && (needs_lines ? !module->lines.count : !module->debug)) {
            AUTO_FREE char *name = demangle_briefly(VEC_LAST(module->functions)->name);
            text_format(text, " The code of %s has no %s information; build it with nvcc -G%s.", name,
                        needs_lines ? "line" : "debug",
                        needs_lines ? " (or -lineinfo)" : ", or its device functions are inlined away");
            return true;
        }
    }
    return false;
}

static void suggest_function(void *context, const char *name)
{
    struct suggestion *suggestion = context;
    const char *before = suggestion->best;
    suggestion_consider(suggestion, name);
    if (suggestion->best != before) {
        suggestion->best = copy_string(name);
        free((char *)before);
    }
}

static void explain_function(struct debugger *debugger, const char *name, bool *final, struct text *text)
{
    struct suggestion suggestion = {name};
    text_format(text, "No device function named \"%s\" is loaded.", name);
    // A kernel has a host function of its own name, which launches it.
    if (!add_defects(debugger, false, text) && host_defines_function(debugger->executable.file, name)) {
        text_add(text, " It is a host function, and breakpoints in host code are not supported.");
        *final = true;
        return;
    }
    debugger_visit_names(debugger, true, suggest_function, &suggestion);
    if (suggestion.best)
        text_format(text, " Did you mean \"%s\"?", suggestion.best);
    free((char *)suggestion.best);
}

char *place_explain(struct debugger *debugger, const struct place_name *place, bool *final)
{
    struct text text = {0};
    struct suggestion suggestion = {place->file ? base_name(place->file) : ""};
    *final = false;
    if (place->function) {
        explain_function(debugger, place->function, final, &text);
    } else if (place->file && known_path(debugger, place->file, &suggestion)) {
        text_format(
            &text,
            "%s:%u is in no device function that has code. It may be host code, where breakpoints are not supported, "
            "or in a function that no kernel uses.",
            base_name(place->file), place->line);
        *final = ends_with(place->file, ".cu"); // A library may yet use more of a header.
    } else {
        text_format(&text, "No device code from %s is loaded.", place->file);
        if (!add_defects(debugger, true, &text) && suggestion.best)
            text_format(&text, " Did you mean %s?", suggestion.best);
    }
    return text_take(&text);
}

struct error *debugger_locate(struct debugger *debugger, const char *text, struct source_position *result)
{
    struct place_name place;
    site_list sites = {0};
    TRY(place_parse(debugger, text, &place));
    if (place.function)
        place_find(debugger, &place, 0, &sites);
    *result = sites.count ? sites.items[0].scope.routine->declared_at
                          : (struct source_position){place.function ? NULL : known_path(debugger, place.file, NULL),
                                                     place.line};
    bool final;
    AUTO_FREE char *why = result->file  ? NULL
                          : sites.count ? copy_string("That function has no line information; build it with nvcc -G.")
                                        : place_explain(debugger, &place, &final);
    VEC_FREE(sites);
    place_release(&place);
    return why ? error_new("%s", why) : NULL;
}

static void visit_places(const struct ptx_module *module, void (*visit)(void *context, const char *name), void *context)
{
    VEC_EACH(function, module->functions) {
        AUTO_FREE char *name = demangle_briefly((*function)->name);
        name[strcspn(name, "<")] = 0;
        visit(context, name);
    }
    VEC_EACH(path, module->files)
        if (*path && !is_system_source(*path))
            visit(context, base_name(*path));
}

void debugger_visit_names(struct debugger *debugger, bool places, void (*visit)(void *context, const char *name),
                          void *context)
{
    load_preview(debugger);
    for (size_t i = 0; places && i < debugger->library.units.count; i++)
        visit_places(symbols_module(debugger->library.units.items[i]), visit, context);
    if (places || debugger->selected >= debugger->frames.count)
        return;
    variable_list variables = {0};
    scope_variables(debugger->frames.items[debugger->selected].scope, &variables);
    scope_globals(debugger->frames.items[debugger->selected].scope, &variables);
    VEC_EACH(variable, variables)
        visit(context, variable->name);
    VEC_FREE(variables);
}
