#include "doctor/verdict.h"

#include "binary/origins.h"
#include "doctor/host_lines.h"
#include "doctor/search.h"

struct question {
    struct arena *arena;
    const struct evidence *evidence;
    const char *file;
    unsigned line;
};

static bool has_lines_from(const struct source *source, const char *file)
{
    VEC_EACH(unit, source->package->units)
        VEC_EACH(path, symbols_module(*unit)->files)
            if (file_matches(file, *path))
                return true;
    return false;
}

static bool is_optimised(const struct question *question)
{
    VEC_EACH(source, *question->evidence->sources)
        if (source->level == DEBUG_LINES && has_lines_from(source, question->file))
            return true;
    return false;
}

// `moved_to` is zero if the breakpoint has nowhere to go.
static const struct problem *no_code(const struct question *question, enum side side, unsigned moved_to)
{
    struct arena *arena = question->arena;
    const char *name = base_name(question->file);
    struct remedy remedy = problem_remedy(PROBLEM_LINE_HAS_NO_CODE);
    if (side != SIDE_HOST && is_optimised(question)) {
        remedy = problem_remedy(PROBLEM_LINE_INFO_ONLY);
        remedy.advice = "If the line has a statement, the optimiser merged or removed it.";
    } else if (moved_to) {
        remedy.advice = arena_format(arena, "Break at %s:%u, or at another line with a statement.", name, moved_to);
    }
    const char *outcome = moved_to ? arena_format(arena, ", so a breakpoint there moves to line %u", moved_to)
                                   : ": it is in no device function or host function that was compiled";
    return problem_with_remedy(arena,
                               problem_new(arena, PROBLEM_LINE_HAS_NO_CODE, question->file, "%s:%u has no code%s.",
                                           name, question->line, outcome),
                               remedy);
}

static struct verdict on_device(const struct question *question)
{
    scope_list sites = {0};
    struct verdict verdict = {0};
    VEC_EACH(unit, question->evidence->library->units)
        search_line(*unit, question->file, question->line, &sites);
    VEC_EACH(site, sites) {
        // A site on a function's first line lies past its prologue, and so may be on a later one.
        unsigned line = site->routine->declared_at.line == question->line ? question->line : scope_position(*site).line;
        if (verdict.side == SIDE_NEITHER ||
            (verdict.line != question->line && (line == question->line || line < verdict.line)))
            verdict = (struct verdict){SIDE_DEVICE, line, site->routine->name};
    }
    VEC_FREE(sites);
    if (verdict.side == SIDE_DEVICE && verdict.line != question->line)
        verdict.problem = no_code(question, SIDE_DEVICE, verdict.line);
    return verdict;
}

// A source without lines that is the file or, unless `surely`, that could hold it.
static const struct source *source_without_lines(const struct question *question, bool surely)
{
    VEC_EACH(source, *question->evidence->sources)
        if (source->level < DEBUG_LINES &&
            (surely ? source_is_named(source, question->file) : !source->path || is_header(question->file)))
            return source;
    return NULL;
}

static bool was_compiled(const struct question *question)
{
    for (size_t i = 0; i < question->evidence->binary_count; i++)
        if (origins_include(question->evidence->binaries[i].file, base_name(question->file)))
            return true;
    return false;
}

static const struct problem *unknown_file(const struct question *question)
{
    const struct source *suspect = source_without_lines(question, false);
    if (suspect)
        return source_problem(question->arena, suspect);
    const char *name = base_name(question->file);
    struct suggestion suggestion = {name};
    const char *elsewhere = search_path(question->evidence->library, name, &suggestion);
    VEC_EACH(source, *question->evidence->sources)
        if (source->path)
            suggestion_consider(&suggestion, source->title);
    const char *guess = elsewhere ? elsewhere : suggestion.best;
    return problem_new(question->arena, PROBLEM_UNKNOWN_FILE, question->file, "No code from %s was found.%s",
                       question->file, guess ? arena_format(question->arena, " Did you mean %s?", guess) : "");
}

static const struct problem *why_nowhere(const struct question *question, struct host_answer host)
{
    const struct library *library = question->evidence->library;
    bool device_knows = search_path(library, question->file, NULL);
    bool is_elsewhere = !device_knows && search_path(library, base_name(question->file), NULL);
    const struct source *suspect = device_knows || !host.knows_file ? NULL : source_without_lines(question, false);
    if (suspect)
        return source_problem(question->arena, suspect);
    if (host.knows_file || (device_knows && host.has_lines && is_header(question->file)))
        return no_code(question, SIDE_NEITHER, 0);
    if (device_knows || (!is_elsewhere && was_compiled(question)))
        return problem_new(question->arena, PROBLEM_NO_HOST_DEBUG_INFO, question->file,
                           "%s:%u is in no device function, and the file's host code has no line information.",
                           base_name(question->file), question->line);
    return unknown_file(question);
}

struct verdict verdict_on_line(struct arena *arena, const struct evidence *evidence, const char *file, unsigned line)
{
    const struct question question = {arena, evidence, file, line};
    struct verdict device = on_device(&question);
    if (device.side == SIDE_DEVICE)
        return device;
    struct host_answer host = {0};
    for (size_t i = 0; i < evidence->binary_count; i++)
        host_lines_search(&evidence->binaries[i], file, line, &host);
    if (host.line == line)
        return (struct verdict){SIDE_HOST, line};
    // Without device lines, a gap in a host function may be the body of a device lambda.
    const struct source *source = source_without_lines(&question, true);
    if (source)
        return (struct verdict){.problem = source_problem(arena, source)};
    if (host.line)
        return (struct verdict){SIDE_HOST, host.line, NULL, no_code(&question, SIDE_HOST, host.line)};
    return (struct verdict){.problem = why_nowhere(&question, host)};
}
