// Demangles through libiberty, and then removes what nobody would want to read or type.
#include "symbols/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <libiberty/demangle.h>

#include "base/text.h"

// The demangler's own limit is 1,024 characters, which CuTe's kernels pass. It needs stack in proportion to the length.
enum { LONGEST_MANGLED_NAME = 16384 };

// Removes the text from `start` up to `end`, and keeps what follows.
static void erase(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

// Removes each piece of text that begins with `opener` and ends with `closer`.
static void erase_all(char *name, const char *opener, const char *closer)
{
    for (char *start = strstr(name, opener); start; start = strstr(start, opener)) {
        const char *end = strstr(start, closer);
        if (!end)
            return;
        erase(start, end + strlen(closer));
    }
}

// Removes each inner namespace whose name is the prefix and a version, as in thrust::THRUST_200802_SM_900_NS::.
static void erase_versioned_namespaces(char *name, const char *prefix)
{
    for (char *start = strstr(name, prefix); start; start = strstr(start, prefix)) {
        const char *end = strstr(start, "::");
        if (!end)
            return;

        bool is_inner = start > name && start[-1] == ':';
        if (is_inner && isdigit((unsigned char)start[strlen(prefix)]))
            erase(start, end + strlen("::"));
        else
            start++;
    }
}

bool may_be_demangled(const char *name)
{
    return starts_with(name, "_Z") && strlen(name) <= LONGEST_MANGLED_NAME;
}

void tidy_demangled(char *readable)
{
    // nvcc puts what has internal linkage in a namespace named after the file.
    erase_all(readable, "_INTERNAL_", "::");
    erase_versioned_namespaces(readable, "THRUST_");
    erase_versioned_namespaces(readable, "CUB_");

    // Numba's ABI tags run to a hundred characters.
    erase_all(readable, "[abi:", "]");

    // It also puts a function in a namespace that is named after its module, which for a script says nothing.
    erase_all(readable, "__main__::", "::");
}

char *demangle(const char *name)
{
    char *readable = may_be_demangled(name) ? cplus_demangle_v3(name, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT) : NULL;
    if (!readable)
        return copy_string(name);

    tidy_demangled(readable);
    return readable;
}

// Ends the text before the function's parameters. A parenthesis in a qualifier or a template argument is not those.
static void cut_parameters(char *text)
{
    char *close = strrchr(text, ')');
    if (!close || strstr(close, "::") || strchr(close, '>'))
        return;

    size_t depth = 0;
    for (ptrdiff_t i = close - text; i >= 0; i--) {
        if (text[i] == ')')
            depth++;
        else if (text[i] == '(')
            depth--;

        if (depth == 0) {
            text[i] = 0;
            return;
        }
    }
    close[1] = 0;
}

// Only a template's name has its result's type before it. The name follows the last space that is in no brackets.
static const char *skip_result_type(const char *text)
{
    if (!ends_with(text, ">"))
        return text;

    const char *name = text;
    size_t depth = 0;
    for (const char *at = text; *at; at++) {
        if (depth == 0 && starts_with(at, "operator"))
            break;

        if (strchr("<({[", *at))
            depth++;
        else if (depth > 0 && strchr(">)}]", *at))
            depth--;
        else if (depth == 0 && *at == ' ' && !starts_with(at, " const"))
            name = at + 1;
    }
    return name;
}

char *demangle_briefly(const char *name)
{
    char *text = demangle(name);
    cut_parameters(text);
    erase(text, skip_result_type(text));

    // Numba puts each kernel in a namespace of its own, which the user never wrote.
    static const char numbas[] = "cudapy::";
    if (starts_with(text, numbas))
        erase(text, text + strlen(numbas));
    return text;
}

bool is_qualified_as(const char *full, const char *name)
{
    if (starts_with(name, "::"))
        return string_equal(full, name + strlen("::"));
    if (!ends_with(full, name))
        return false;

    size_t qualifiers = strlen(full) - strlen(name);
    return qualifiers == 0 || full[qualifiers - 1] == ':';
}

static void erase_spaces(char *text)
{
    char *kept = text;
    for (const char *at = text; *at; at++)
        if (!isspace((unsigned char)*at))
            *kept++ = *at;
    *kept = 0;
}

static void erase_template_arguments(char *text)
{
    // The angle brackets in operator<< or operator-> enclose nothing.
    const char *keyword = strstr(text, "operator");
    const char *sign = keyword ? keyword + strlen("operator") : text;
    const char *sign_end = keyword ? sign + strspn(sign, "<>=-") : text;

    char *kept = text;
    size_t depth = 0;
    for (const char *at = text; *at; at++) {
        bool is_in_sign = at >= sign && at < sign_end;
        if (!is_in_sign && *at == '<')
            depth++;
        else if (!is_in_sign && *at == '>' && depth > 0)
            depth--;
        else if (depth == 0)
            *kept++ = *at;
    }
    *kept = 0;
}

// Most names can be ruled out without demangling them, because the typed name's last word would be in the mangled one.
// An operator's name is not spelt out there.
static bool may_match(const char *typed, const char *mangled)
{
    if (strstr(typed, "operator"))
        return true;

    const char *end = typed + strcspn(typed, "<(");
    const char *word = end;
    while (word > typed && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    return memmem(mangled, strlen(mangled), word, (size_t)(end - word)) != NULL;
}

bool is_name_pattern(const char *typed)
{
    for (const char *at = typed; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '*')
            return false;
    return strchr(typed, '*') && !string_equal(typed, "operator*");
}

static bool pattern_matches(const char *pattern, const char *mangled)
{
    AUTO_FREE char *brief = demangle_briefly(mangled);
    return fnmatch(pattern, brief, 0) == 0;
}

bool name_matches(const char *typed, const char *mangled)
{
    if (string_equal(typed, mangled))
        return true;
    if (is_name_pattern(typed))
        return pattern_matches(typed, mangled);
    if (!may_match(typed, mangled))
        return false;

    AUTO_FREE char *wanted = copy_string(typed);
    AUTO_FREE char *brief = demangle_briefly(mangled);
    AUTO_FREE char *full = demangle(mangled);
    erase_spaces(wanted);

    // Try f<8>(int), then f<8>, and then f.
    char *with_parameters = strstr(full, brief);
    if (with_parameters) {
        erase_spaces(with_parameters);
        if (is_qualified_as(with_parameters, wanted))
            return true;
    }

    erase_spaces(brief);
    if (is_qualified_as(brief, wanted))
        return true;

    erase_template_arguments(brief);
    return is_qualified_as(brief, wanted);
}

void text_add_without_template_arguments(struct text *text, const char *name)
{
    size_t depth = 0;
    for (; *name; name++) {
        if (*name == '>' && depth > 0)
            depth--;
        if (depth == 0)
            text_append(text, name, 1);
        if (*name == '<') {
            if (depth == 0)
                text_add(text, "...");
            depth++;
        }
    }
}

char *shorten_name(const char *name)
{
    enum { LONGEST_NAME = 100 };
    bool has_unpaired_bracket = strstr(name, "operator<") || strstr(name, "operator>");
    if (strlen(name) <= LONGEST_NAME || has_unpaired_bracket)
        return copy_string(name);

    struct text shortened = {0};
    text_add_without_template_arguments(&shortened, name);
    return text_take(&shortened);
}

char *demangle_shortly(const char *name)
{
    AUTO_FREE char *brief = demangle_briefly(name);
    return shorten_name(brief);
}
