// nvcc does not mark these functions in its debug information, so their names and the source must tell.
#include "symbols/implicit.h"

#include "symbols/names.h"
#include "symbols/outlines.h"

// A lambda's class is spelt "{lambda(int)#1}". Its only other members are operator() and those that convert it.
bool is_closure_member(const char *name)
{
    if (starts_with(name, "_Z") && !strstr(name, "Ul"))
        return false;
    if (starts_with(name, "<lambda>") || starts_with(name, "~<lambda>"))
        return true;

    AUTO_FREE char *brief = demangle_briefly(name);
    const char *member = NULL;
    for (const char *end = strstr(brief, "}::"); end; end = strstr(end + 1, "}::"))
        member = end + strlen("}::");
    if (!member || starts_with(member, "operator") || starts_with(member, "_FUN"))
        return false;

    // If more qualifiers follow, the lambda is only one of a template's arguments.
    return starts_with(member, "<lambda>") || starts_with(member, "~<lambda>") || !strpbrk(member, ":>");
}

// Such as "ns::Box<int>::Box", "Box::~Box" or "Box::operator=".
static bool is_special_member(const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!colon)
        return false;

    const char *member = colon + 1;
    if (*member == '~' || string_equal(member, "operator="))
        return true;

    AUTO_TEXT struct text bare = {0};
    AUTO_TEXT struct text plain = {0};
    AUTO_TEXT struct text of_template = {0};
    text_add_without_template_arguments(&bare, name);
    text_format(&plain, "%s::%s", member, member);
    text_format(&of_template, "%s<...>::%s", member, member);
    return is_qualified_as(bare.bytes, plain.bytes) || is_qualified_as(bare.bytes, of_template.bytes);
}

static bool has_one_line(const struct ptx_function *function)
{
    const struct ptx_line *lines = &function->module->lines.items[function->first_line];
    for (uint32_t i = 1; i < function->line_count; i++)
        if (lines[i].line && lines[i].line != lines[0].line)
            return false;
    return true;
}

// Gives true if the source cannot be read.
static bool source_may_define_function(struct symbols *symbols, struct source_position position)
{
    const struct outline *outline = outline_of_file(symbols, position.file);
    if (!outline)
        return true;

    for (const struct outline_function *function = outline->functions; function; function = function->next)
        if (span_has(function->header, position.line))
            return true;
    return false;
}

bool routine_is_implicit(struct scope scope)
{
    const struct routine *routine = scope.routine;
    if (routine->symbol && is_closure_member(routine->symbol))
        return true;
    if (routine->caller || !routine->declared_at.file)
        return false;
    return is_special_member(routine->name) && has_one_line(scope.function) &&
           !source_may_define_function(scope.symbols, routine->declared_at);
}
