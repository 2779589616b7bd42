// C++ names, through the C++ runtime's demangler.
#include <ctype.h>

#include "symbols/internal.h"

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status); // NOLINT(*-reserved-identifier)

static void drop_namespaces(char *name, const char *prefix, bool has_version)
{
    for (char *start = name, *end; (start = strstr(start, prefix)) && (end = strstr(start, "::"));) {
        if (!has_version || (start > name && start[-1] == ':' && isdigit((unsigned char)start[strlen(prefix)])))
            memmove(start, end + 2, strlen(end + 2) + 1);
        else
            start++;
    }
}

// Numba's run to a hundred characters, and nobody types one.
static void drop_abi_tags(char *name)
{
    for (char *start = name, *end; (start = strstr(start, "[abi:")) && (end = strchr(start, ']'));)
        memmove(start, end + 1, strlen(end + 1) + 1);
}

char *demangle(const char *name)
{
    char *readable = starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (!readable)
        return copy_string(name);
    // nvcc puts what has internal linkage in a namespace named after the file, and Thrust and CUB all that they have
    // in one named after their version.
    drop_namespaces(readable, "_INTERNAL_", false);
    drop_namespaces(readable, "THRUST_", true);
    drop_namespaces(readable, "CUB_", true);
    drop_abi_tags(readable);
    return readable;
}

// Where the bracketed text that ends at `close` begins.
static size_t opening_of(const char *text, size_t close, char open_bracket, char close_bracket)
{
    for (size_t i = close + 1, depth = 0; i-- > 0;) {
        depth += text[i] == close_bracket;
        if (text[i] == open_bracket && --depth == 0)
            return i;
    }
    return close + 1;
}

// Only a template's name has its result's type before it.
static size_t name_start(const char *text)
{
    size_t start = 0;
    for (size_t i = 0, depth = 0; ends_with(text, ">") && text[i] && (depth || !starts_with(text + i, "operator"));
         i++) {
        depth += (strchr("<({[", text[i]) != NULL) - (depth && strchr(">)}]", text[i]));
        start = text[i] == ' ' && !depth && !starts_with(text + i, " const") ? i + 1 : start;
    }
    return start;
}

char *demangle_briefly(const char *name)
{
    char *text = demangle(name);
    const char *close = strrchr(text, ')');
    if (close && !strstr(close, "::") && !strchr(close, '>'))
        text[opening_of(text, (size_t)(close - text), '(', ')')] = 0;
    size_t start = name_start(text);
    return memmove(text, text + start, strlen(text + start) + 1);
}

bool is_qualified_as(const char *full, const char *name)
{
    if (starts_with(name, "::"))
        return string_equal(full, name + 2);
    size_t extra = strlen(full) - strlen(name);
    return ends_with(full, name) && (extra == 0 || full[extra - 1] == ':');
}

// Drops spaces and, if asked, template arguments.
static char *squeeze(char *text, bool drops_arguments)
{
    size_t kept = 0, depth = 0;
    const char *operator_name = strstr(text, "operator");
    for (const char *at = text; *at; at++) {
        bool is_bracket = drops_arguments && (!operator_name || at < operator_name ||
                                              at > operator_name + strspn(operator_name + 8, "<>=-") + 7);
        depth += is_bracket && *at == '<';
        if (!depth && !isspace((unsigned char)*at))
            text[kept++] = *at;
        depth -= is_bracket && *at == '>' && depth;
    }
    text[kept] = 0;
    return text;
}

bool name_matches(const char *typed, const char *mangled)
{
    if (string_equal(typed, mangled))
        return true;
    size_t plain = strcspn(typed, "<(");
    const char *word = typed + plain;
    while (word > typed && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    // Most names can be ruled out without demangling them. Operators are the exception.
    if (!strstr(typed, "operator") && !memmem(mangled, strlen(mangled), word, (size_t)(typed + plain - word)))
        return false;
    AUTO_FREE char *wanted = squeeze(copy_string(typed), false);
    AUTO_FREE char *brief = demangle_briefly(mangled);
    AUTO_FREE char *full = demangle(mangled);
    char *with_parameters = strstr(full, brief);
    if (with_parameters && is_qualified_as(squeeze(with_parameters, false), wanted))
        return true;
    return is_qualified_as(squeeze(brief, false), wanted) || is_qualified_as(squeeze(brief, true), wanted);
}
