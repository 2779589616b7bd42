// Finds the instructions that FILE:LINE or a function's name stands for, or says why there are none.
#include <ctype.h>
#include <limits.h>

#include "debugger/session.h"
#include "doctor/search.h"
#include "doctor/verdict.h"
#include "symbols/host.h"

static struct source_position current_position(const struct debugger *debugger)
{
    if (debugger_host_frame(debugger))
        return debugger_host_frame(debugger)->position;
    return debugger->selected < debugger->frames.count ? debugger->frames.items[debugger->selected].position
                                                       : (struct source_position){0};
}

static const char *default_file(struct debugger *debugger)
{
    if (current_position(debugger).file)
        return current_position(debugger).file;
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
    if (*whole == '*') {
        char *end;
        place->address = strtoull(whole + 1, &end, 0);
        return place->address && !*end ? NULL : error_new("Write an instruction's address as a number, as in *0x1234.");
    }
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
    if (relative && !current_position(debugger).file)
        return error_new("There is no current line. Write FILE:LINE or FUNCTION.");
    line += relative && line < INT_MAX ? current_position(debugger).line : 0;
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

void place_find(struct debugger *debugger, const struct place_name *place, size_t first_unit, site_list *sites)
{
    scope_list found = {0};
    struct scope instruction;
    for (size_t i = first_unit; i < debugger->library.units.count; i++) {
        if (place->address) {
            if (scope_at_address(debugger, place->address, &instruction) &&
                instruction.symbols == debugger->library.units.items[i])
                VEC_PUSH(found, instruction);
        } else if (place->function)
            search_function(debugger->library.units.items[i], place->file, place->function, &found);
        else
            search_line(debugger->library.units.items[i], place->file, place->line, &found);
    }
    VEC_EACH(scope, found)
        VEC_PUSH(*sites, {*scope, scope_position(*scope)});
    VEC_FREE(found);
}

bool is_kernel_name(const struct debugger *debugger, const char *name)
{
    VEC_EACH(unit, debugger->library.units)
        VEC_EACH(function, symbols_module(*unit)->functions)
            if ((*function)->is_kernel && name_matches(name, (*function)->name))
                return true;
    return false;
}

static void add_problem(const struct problem *problem, struct text *text)
{
    text_format(text, "%s%s", text->length ? " " : "", problem->message);
    if (problem->code != PROBLEM_UNKNOWN_FILE) // Here its library has most often just not been loaded yet.
        text_format(text, " %s", problem->fix);
}

// What is wrong with the code that has been seen, which may be where the function is.
static bool add_defect(struct arena *arena, const source_list *sources, struct text *text)
{
    const struct source *worst = NULL;
    VEC_EACH(source, *sources)
        if (source->level != DEBUG_FULL && (!worst || source->level < worst->level))
            worst = source;
    if (worst)
        add_problem(source_problem(arena, worst), text);
    return worst;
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

static void explain_function(struct debugger *debugger, struct arena *arena, const source_list *sources,
                             const char *name, bool *final, struct text *text)
{
    struct suggestion suggestion = {name};
    text_format(text, "No function named \"%s\" is loaded.", name);
    // A kernel has a host function of its own name, which launches it.
    if (!add_defect(arena, sources, text) && host_defines_function(debugger->executable.file, name)) {
        text_add(text, " It is a host function.");
        *final = true;
        return;
    }
    debugger_visit_names(debugger, true, suggest_function, &suggestion);
    if (suggestion.best)
        text_format(text, " Did you mean \"%s\"?", suggestion.best);
    free((char *)suggestion.best);
}

static void explain_line(const struct evidence *evidence, struct arena *arena, const struct place_name *place,
                         bool *final, struct text *text)
{
    struct verdict verdict = verdict_on_line(arena, evidence, place->file, place->line);
    if (verdict.side == SIDE_HOST)
        text_format(text, "%s:%u is host code.", base_name(place->file), place->line);
    else if (verdict.problem)
        add_problem(verdict.problem, text);
    // A library may yet use more of a header.
    *final =
        !is_header(place->file) && (verdict.side == SIDE_HOST || search_path(evidence->library, place->file, NULL));
}

char *place_explain(struct debugger *debugger, const struct place_name *place, bool *final)
{
    AUTO_ARENA struct arena arena = {0};
    struct text text = {0};
    source_list sources = {0};
    sources_of_library(&arena, &debugger->library, &debugger->executable, &sources);
    *final = place->address;
    if (place->address)
        text_format(&text, "No instruction is at 0x%lx. `disassemble` shows their addresses.", place->address);
    else if (place->function)
        explain_function(debugger, &arena, &sources, place->function, final, &text);
    else
        explain_line(&(struct evidence){&debugger->library, &sources, &debugger->executable, 1}, &arena, place, final,
                     &text);
    VEC_FREE(sources);
    return text_take(&text);
}

bool place_lacks_device_lines(struct debugger *debugger, const struct place_name *place)
{
    AUTO_ARENA struct arena arena = {0};
    source_list sources = {0};
    bool lacks = false;
    sources_of_library(&arena, &debugger->library, &debugger->executable, &sources);
    VEC_EACH(source, sources)
        lacks |= source->level < DEBUG_LINES && source_is_named(source, place->file);
    VEC_FREE(sources);
    return lacks;
}

struct error *debugger_locate(struct debugger *debugger, const char *text, struct source_position *result)
{
    struct place_name place;
    site_list sites = {0};
    TRY(place_parse(debugger, text, &place));
    if (place.function || place.address)
        place_find(debugger, &place, 0, &sites);
    *result = sites.count ? sites.items[0].scope.routine->declared_at
                          : (struct source_position){
                                !place.line ? NULL : search_path(&debugger->library, place.file, NULL), place.line};
    const char *current = current_position(debugger).file;
    if (!result->file && place.line && file_matches(place.file, current))
        result->file = current;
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
