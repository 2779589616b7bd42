// Parses patterns for kernels' names, and matches launches against them.
#include "cli/launch_filter.h"

#include "base/assert.h"
#include "base/text.h"
#include "cli/regex_dialect.h"
#include "symbols/names.h"

#define NAME_KEYS "kne|kernel_name"
#define SUBSTRING_KEYS "kns|kernel_substring"
#define REGEX_KEYS "regex"
#define ALL_KEYS NAME_KEYS "|" SUBSTRING_KEYS "|" REGEX_KEYS

static void add_pattern(struct launch_filter *filter, enum pattern_kind kind, const char *text, bool excludes)
{
    VEC_PUSH(filter->patterns, {.kind = kind, .excludes = excludes, .text = copy_string(text)});
}

static struct error *add_regex(struct launch_filter *filter, const char *text, bool excludes)
{
    AUTO_TEXT struct text posix = {0};
    TRY(regex_to_posix(text, &posix));

    regex_t *regex = NEW(regex_t);
    if (regcomp(regex, text_string(&posix), REG_EXTENDED | REG_NOSUB) != 0) {
        free(regex);
        return error_new("'%s' is not a regular expression", text);
    }

    add_pattern(filter, PATTERN_REGEX, text, excludes);
    VEC_LAST(filter->patterns).regex = regex;
    return NULL;
}

static bool has_key(const char *entry, const char *keys)
{
    size_t length = strcspn(entry, "=");
    return entry[length] && word_index(keys, entry, length) >= 0;
}

static struct error *add_entry(struct launch_filter *filter, const char *entry, bool excludes)
{
    if (!has_key(entry, ALL_KEYS))
        return error_new("a kernel filter is KEY=VALUE, where KEY is one of %s; '%s' is not", ALL_KEYS, entry);

    const char *value = strchr(entry, '=') + 1;
    if (has_key(entry, REGEX_KEYS))
        return add_regex(filter, value, excludes);
    if (strchr(value, ',') && !strpbrk(value, "<("))
        return error_new("each kernel in '%s' needs a KEY= of its own", entry);
    add_pattern(filter, has_key(entry, NAME_KEYS) ? PATTERN_NAME : PATTERN_SUBSTRING, value, excludes);
    return NULL;
}

void launch_filter_add_name(struct launch_filter *filter, const char *name)
{
    add_pattern(filter, PATTERN_NAME, name, false);
}

// A comma may be part of a value, as in a{1,2} or f<1,2>, so it ends an entry only if KEY= follows it.
static size_t entry_length(const char *list)
{
    for (const char *comma = strchr(list, ','); comma; comma = strchr(comma + 1, ',')) {
        const char *next = comma + 1;
        if (next[strspn(next, "abcdefghijklmnopqrstuvwxyz_")] == '=')
            return (size_t)(comma - list);
    }
    return strlen(list);
}

struct error *launch_filter_add_patterns(struct launch_filter *filter, const char *list, bool excludes)
{
    if (!strchr(list, '=')) {
        add_pattern(filter, PATTERN_NAME, list, excludes);
        return NULL;
    }

    for (const char *rest = list;;) {
        size_t length = entry_length(rest);
        AUTO_FREE char *entry = strndup(rest, length);
        TRY(add_entry(filter, entry, excludes));
        if (!rest[length])
            return NULL;
        rest += length + 1;
    }
}

void launch_filter_release(struct launch_filter *filter)
{
    VEC_EACH(pattern, filter->patterns) {
        if (pattern->regex)
            regfree(pattern->regex);
        free(pattern->regex);
        free(pattern->text);
    }
    VEC_FREE(filter->patterns);
}

static bool pattern_matches(const struct kernel_pattern *pattern, const char *mangled)
{
    // No mangled name has any of these, so a pattern that does is about the name as the user writes it.
    bool is_about_source = strpbrk(pattern->text, "<> ") || strstr(pattern->text, "::");
    AUTO_FREE char *demangled = is_about_source ? demangle(mangled) : NULL;
    const char *name = demangled ? demangled : mangled;

    switch (pattern->kind) {
    case PATTERN_NAME:
        return string_equal(pattern->text, mangled) || name_matches(pattern->text, mangled);
    case PATTERN_SUBSTRING:
        return strstr(name, pattern->text) != NULL;
    case PATTERN_REGEX:
        return regexec(pattern->regex, name, 0, NULL, 0) == 0;
    }
    UNREACHABLE();
}

// A kernel must match no pattern that excludes and, if there are any that include, one of those.
static bool kernel_matches(const struct launch_filter *filter, const char *mangled)
{
    bool has_inclusions = false;
    bool is_included = false;
    VEC_EACH(pattern, filter->patterns) {
        if (!pattern->excludes)
            has_inclusions = true;
        if (!pattern_matches(pattern, mangled))
            continue;
        if (pattern->excludes)
            return false;
        is_included = true;
    }
    return is_included || !has_inclusions;
}

bool launch_filter_chooses(struct launch_filter *filter, const char *mangled_kernel)
{
    if (!kernel_matches(filter, mangled_kernel))
        return false;

    unsigned earlier = filter->matched;
    filter->matched++;
    if (earlier < filter->skip)
        return false;
    return !filter->limit || earlier - filter->skip < filter->limit;
}
