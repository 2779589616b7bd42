// On the host, nvcc replaces a device lambda with a wrapper whose members f1, f2... are the captures. They have lost
// their names, but come in the order in which the lambda's text first names them.
#include "symbols/bare/captures.h"

#include "symbols/bare/parameters.h"
#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/outlines.h"

enum { DEEPEST_MEMBER = 32, MOST_VISITED_MEMBERS = 1 << 14 };

typedef VEC(const char *) name_list;

// Objects among the parameters

// It looks for classes of a name or, if that is null, for the wrappers of lambdas with so many captures.
struct object_search {
    const char *class_name;
    size_t capture_count;

    unsigned members_left;
    unsigned found_count;
    struct variable found; // The last.
};

static bool is_capture_field(const struct member *member)
{
    return member->name && member->name[0] == 'f' && member->name[1] &&
           !member->name[1 + strspn(member->name + 1, "0123456789")];
}

static bool is_wanted(const struct object_search *search, const struct type *type)
{
    const char *whole_name = type->aggregate->class_name;
    if (!whole_name)
        return false;

    AUTO_ARENA struct arena arena = {0};
    const char *name = unqualified_name(&arena, whole_name);
    if (search->class_name)
        return string_equal(name, search->class_name);
    if (!string_equal(name, "__nv_dl_wrapper_t") && !string_equal(name, "__nv_hdl_wrapper_t"))
        return false;

    size_t count, captures = 0;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        captures += is_capture_field(&members[i]);
    return captures == search->capture_count;
}

static void search_object(struct object_search *search, struct variable object, unsigned depth)
{
    // An array of them would be several.
    unsigned weight = 1;
    for (; object.type->kind == TYPE_ARRAY; object.type = object.type->target)
        weight = 2;
    if (object.type->kind != TYPE_STRUCT || depth == DEEPEST_MEMBER)
        return;

    unsigned count_before = search->found_count;
    if (is_wanted(search, object.type)) {
        search->found = object;
        search->found_count++;
    }

    size_t count;
    const struct member *members = type_members(object.type, &count);
    for (size_t i = 0; i < count && search->members_left; i++, search->members_left--) {
        struct variable part = {.type = members[i].type, .location = object.location};
        part.location.value += members[i].offset;
        search_object(search, part, depth + 1);
    }
    search->found_count = count_before + weight * (search->found_count - count_before);
}

// Gives whether exactly one object fits, in a parameter that has not changed.
static bool find_object(struct scope scope, struct object_search *search)
{
    const struct bare_kernel *kernel = bare_kernel_of(scope);
    bool is_current = false;
    search->members_left = MOST_VISITED_MEMBERS;

    for (size_t i = 0; i < scope.function->parameter_count; i++) {
        unsigned count_before = search->found_count;
        search_object(search, kernel->parameters[i].named, 0);
        if (search->found_count > count_before)
            is_current = is_as_launched(scope, &kernel->parameters[i]);
    }
    return search->found_count == 1 && search->members_left && is_current;
}

static void add_member(const char *name, const struct member *member, struct location object, variable_list *variables)
{
    object.value += member->offset;
    VEC_PUSH(*variables, {name, member->type, object});
}

// Functors

static void add_members(struct scope scope, struct variable object, variable_list *variables, unsigned depth)
{
    size_t count;
    const struct member *members = type_members(object.type, &count);
    for (size_t i = 0; i < count; i++) {
        bool is_plain = members[i].name && !members[i].bit_size && !members[i].is_virtual;
        if (is_plain && !local_in_source(scope.symbols, scope_position(scope), members[i].name))
            add_member(members[i].name, &members[i], object.location, variables);
    }

    for (size_t i = 0; i < count && depth < DEEPEST_MEMBER; i++) {
        struct variable part = {.type = members[i].type, .location = object.location};
        part.location.value += members[i].offset;
        if (!members[i].name && part.type->kind == TYPE_STRUCT)
            add_members(scope, part, variables, depth + 1);
    }
}

// Code of the same file could have made another object of the class, and called that.
static bool is_first_in_its_file(struct scope scope)
{
    const char *file = scope_position(scope).file;
    for (scope.routine = scope.routine->caller; scope.routine->caller; scope.routine = scope.routine->caller)
        if (scope_position(scope).file == file)
            return false;
    return true;
}

static void collect_members(struct scope scope, const char *mangled, variable_list *variables)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FREE char *name = demangle_briefly(mangled);
    AUTO_TEXT struct text plain = {0};
    text_add_without_template_arguments(&plain, name);
    const char *class_end = strstr(text_string(&plain), "::operator()");
    if (!class_end || !is_first_in_its_file(scope))
        return;

    const char *class_name = arena_string(&arena, plain.bytes, (size_t)(class_end - plain.bytes));
    struct object_search search = {.class_name = unqualified_name(&arena, class_name)};
    if (find_object(scope, &search))
        add_members(scope, search.found, variables, 0);
}

// Lambdas

struct written_lambda {
    const struct outline_function *function;
    const struct source_token *tokens;
    const struct source_token *start; // The bracket of its captures, or the macro that stands for those.
    const struct source_token *body;
};

// Gives false unless one brace fits, and the header is that of a lambda which the host can pass to the device.
static bool read_lambda(struct written_lambda *lambda)
{
    const struct source_token *tokens = lambda->tokens;
    const struct outline_function *function = lambda->function;
    for (const struct source_token *at = tokens + 1; at->kind != SOURCE_END && at->line <= function->header.last;
         at++) {
        if (at->line != function->header.last || !token_is(at, "{") || tokens[at->partner].line != function->last_line)
            continue;

        const struct source_token *start = at;
        bool is_mutable = false;
        for (; start->kind != SOURCE_END && !token_is(start, ")"); start--)
            is_mutable |= token_is(start, "mutable");

        // The marks of a device lambda come before its parameters.
        start = tokens + start->partner;
        bool has_marks = start > tokens && start[-1].kind == SOURCE_WORD &&
                         !token_is_one_of(start - 1, "if|for|while|decltype|noexcept");
        if (!has_marks)
            continue;
        if (lambda->body || is_mutable)
            return false;

        while (start[-1].kind == SOURCE_WORD)
            start--;
        lambda->start = token_is(start - 1, "]") ? tokens + start[-1].partner : start;
        lambda->body = at;
    }
    return lambda->body != NULL;
}

// Such a lambda cannot lie within another, so the first that is found is the only one, unless two share a line.
static bool find_lambda(struct symbols *symbols, struct source_position position, struct written_lambda *found)
{
    const struct outline *outline = outline_of_file(symbols, position.file);
    unsigned count = 0;
    for (const struct outline_function *each = outline ? outline->functions : NULL; each; each = each->next) {
        struct written_lambda lambda = {each, tokens_of_file(symbols, position.file)};
        if (each->parent && function_has_line(each, position.line) && read_lambda(&lambda)) {
            *found = lambda;
            count++;
        }
    }
    return count == 1;
}

static const struct outline_variable *find_in_function(const struct outline_function *function,
                                                       const struct source_token *name)
{
    for (const struct outline_variable *each = function->variables; each; each = each->next)
        if (span_has(each->scope, name->line) && token_is(name, each->name))
            return each;
    return NULL;
}

static bool is_declared_within(const struct outline_function *function, const struct source_token *name)
{
    for (const struct outline_function *inner = function->first_nested; inner; inner = inner->next_nested)
        if (function_has_line(inner, name->line) && is_declared_within(inner, name))
            return true;
    return find_in_function(function, name) != NULL;
}

// The variable of a function around the lambda that a token names, or null.
static const struct outline_variable *find_outer_variable(const struct written_lambda *lambda,
                                                          const struct source_token *name)
{
    if (name->kind != SOURCE_WORD || token_is_one_of(name - 1, ".|->|::") || is_declared_within(lambda->function, name))
        return NULL;

    const struct outline_variable *found = NULL;
    for (const struct outline_function *outer = lambda->function->parent; outer && !found; outer = outer->parent)
        found = find_in_function(outer, name);
    return found;
}

// nvcc may not capture a constant.
static bool looks_constant(const struct written_lambda *lambda, const struct outline_variable *variable)
{
    const struct source_token *name = lambda->start;
    while (name->kind != SOURCE_END &&
           (name->line != variable->line || !token_is(name, variable->name) || !token_is(name + 1, "=")))
        name--;

    bool is_const = false;
    const struct source_token *start = name->kind == SOURCE_END ? NULL : start_of_statement(lambda->tokens, name);
    for (const struct source_token *at = start; at && at < name; at++) {
        if (token_is_one_of(at, "constexpr|static"))
            return true;
        if (token_is_one_of(at, "float|double|*|&"))
            return false;
        is_const |= token_is(at, "const");
    }

    for (const struct source_token *at = name + 2; is_const && !token_is_one_of(at, ";|,"); at++)
        if (at->kind == SOURCE_END || (at->kind == SOURCE_WORD && !at->definition))
            return false;
    return is_const;
}

static void add_name(name_list *names, const char *name)
{
    VEC_EACH(each, *names)
        if (string_equal(*each, name))
            return;
    VEC_PUSH(*names, name);
}

static void list_captures(struct arena *arena, const struct written_lambda *lambda, bool with_constants,
                          name_list *names)
{
    const struct source_token *tokens = lambda->tokens;
    const struct source_token *start = lambda->start;
    names->count = 0;

    bool has_default = !token_is(start, "[") || token_is(start + 1, "=");
    for (const struct source_token *at = start + 1; at < tokens + start->partner; at = token_after_group(tokens, at))
        if (at->kind == SOURCE_WORD && token_is_one_of(at - 1, "[|,"))
            add_name(names, spell_tokens(arena, at, at + 1));

    for (const struct source_token *at = lambda->body; has_default && at < tokens + lambda->body->partner; at++) {
        const struct outline_variable *variable = find_outer_variable(lambda, at);
        if (variable && (with_constants || !looks_constant(lambda, variable)))
            add_name(names, variable->name);
    }
}

static bool is_hidden(const struct written_lambda *lambda, const char *name, unsigned line)
{
    return is_declared_within(lambda->function,
                              &(struct source_token){SOURCE_WORD, name, (uint32_t)strlen(name), line});
}

static bool add_captures(struct scope scope, const struct written_lambda *lambda, const name_list *names,
                         variable_list *variables)
{
    struct object_search search = {.capture_count = names->count};
    if (!find_object(scope, &search))
        return search.found_count > 0;

    size_t count;
    const struct member *members = type_members(search.found.type, &count);
    size_t captured = 0;
    for (size_t i = 0; i < count && captured < names->count; i++) {
        if (!is_capture_field(&members[i]))
            continue;

        const char *name = names->items[captured++];
        if (!is_hidden(lambda, name, scope_position(scope).line))
            add_member(name, &members[i], search.found.location, variables);
    }
    return true;
}

// Device code may make lambdas of the same form. One from the host is named among the kernel's template arguments.
static bool comes_from_host(struct scope scope)
{
    AUTO_FREE char *kernel = demangle(scope.function->name);
    AUTO_FREE char *closure = demangle_briefly(scope.routine->symbol);
    char *end = strstr(closure, "}::operator()");
    if (!end)
        return false;

    end[1] = 0;
    return strstr(kernel, closure) != NULL;
}

static void collect_lambda_captures(struct scope scope, variable_list *variables)
{
    struct written_lambda lambda;
    if (!comes_from_host(scope) || !find_lambda(scope.symbols, scope_position(scope), &lambda))
        return;

    name_list names = {0};
    list_captures(&scope.symbols->arena, &lambda, true, &names);
    if (!add_captures(scope, &lambda, &names, variables)) {
        list_captures(&scope.symbols->arena, &lambda, false, &names);
        add_captures(scope, &lambda, &names, variables);
    }
    VEC_FREE(names);
}

void collect_bare_captures(struct scope scope, variable_list *variables)
{
    const char *mangled = scope.routine->caller && scope.function->is_kernel ? scope.routine->symbol : NULL;
    if (!mangled || !scope_position(scope).file || !bare_kernel_of(scope)->host.symbols || scope_sees_parameters(scope))
        return;

    AUTO_ARENA struct arena arena = {0};
    struct signature signature = read_signature(&arena, mangled);
    if (!string_equal(signature.name, "operator()") || !signature.is_const)
        return;

    if (starts_with(mangled, "_ZZ"))
        collect_lambda_captures(scope, variables);
    else
        collect_members(scope, mangled, variables);
}
