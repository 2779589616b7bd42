// Suppression files. A line is KIND:PATTERN; docs/checks.md has the format.
#include <errno.h>
#include <fnmatch.h>

#include "base/encoding.h"
#include "cli/check.h"

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        text[--length] = 0;
    return text + strspn(text, " \t");
}

static struct error *parse_line(struct check_request *request, const char *raw)
{
    AUTO_TEXT struct text converted = {0};
    text_add_as_utf8(&converted, raw);
    AUTO_FREE char *line = copy_string(text_string(&converted));
    char *mark = strchr(line, '#');
    while (mark && mark > line && mark[-1] != ' ' && mark[-1] != '\t') // A lambda's name has one.
        mark = strchr(mark + 1, '#');
    if (mark)
        *mark = 0;
    char *rest = line, *name = trim(strsep(&rest, ":"));
    if (!*name && !rest)
        return NULL;
    if (*name == '<')
        return error_new("this is XML, as compute-sanitizer writes; warpstep reads lines such as race:reduce.cu:42");
    int kind = finding_kind_named(name, strlen(name));
    if (!rest || !*trim(rest) || (kind < 0 && !string_equal(name, "*")))
        return error_new("a suppression is a kind of finding or *, a colon and a pattern, such as race:reduce.cu:42");
    VEC_PUSH(request->suppressions, {kind < 0 ? ALL_CHECKS : CHECK_OF(kind), copy_string(trim(rest))});
    return NULL;
}

struct error *suppressions_read(struct check_request *request, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_new("cannot read %s: %s", path, strerror(errno));
    AUTO_FREE char *line = NULL;
    struct error *error = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (unsigned number = 1; !error && (length = getline(&line, &capacity, file)) >= 0; number++) {
        error = strlen(line) != (size_t)length ? error_new("this is not plain text; save it as UTF-8") : NULL;
        for (char *rest = line, *part; !error && (part = strsep(&rest, "\r"));)
            error = parse_line(request, part);
        error = error_context(error, "%s:%u", path, number);
    }
    error = !error && ferror(file) ? error_new("cannot read %s: %s", path, strerror(errno)) : error;
    fclose(file);
    return error;
}

// A pattern may leave out leading folders and namespaces, and a function's template arguments.
static bool name_fits(const char *pattern, const char *name, const char *separator)
{
    for (const char *tail = name; tail;
         tail = strstr(tail, separator) ? strstr(tail, separator) + strlen(separator) : NULL) {
        AUTO_TEXT struct text plain = {0};
        text_append(&plain, tail, strcspn(tail, "<"));
        if (fnmatch(pattern, tail, 0) == 0 || fnmatch(pattern, text_string(&plain), 0) == 0)
            return true;
    }
    return false;
}

static bool place_fits(const char *pattern, const struct finding_place *place)
{
    AUTO_TEXT struct text file = {0};
    if (place->function && name_fits(pattern, place->function, "::"))
        return true;
    if (!place->file)
        return false;
    text_add_as_utf8(&file, place->file);
    if (name_fits(pattern, text_string(&file), "/"))
        return true;
    text_format(&file, ":%u", place->line);
    return name_fits(pattern, text_string(&file), "/");
}

static bool finding_fits(const char *pattern, const struct finding *finding)
{
    bool fits = place_fits(pattern, &finding->place) || (finding->kernel && name_fits(pattern, finding->kernel, "::"));
    VEC_EACH(frame, finding->frames)
        fits = fits || place_fits(pattern, frame);
    VEC_EACH(related, finding->related)
        fits = fits || (string_equal(related->role, "other-access") && place_fits(pattern, related));
    return fits;
}

bool check_suppresses(void *context, const struct finding *finding)
{
    const struct check_request *request = context;
    if (request->removed & CHECK_OF(finding->kind))
        return true;
    VEC_EACH(suppression, request->suppressions)
        if (suppression->kinds & CHECK_OF(finding->kind) && finding_fits(suppression->pattern, finding))
            return true;
    return false;
}
