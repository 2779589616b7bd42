// Matches the heads in the source with the arguments in a name. A specialisation's are deduced from its pattern.
#include "symbols/template_bindings.h"

#include "symbols/debug_info.h"
#include "symbols/outlines.h"
#include "symbols/template_names.h"
#include "symbols/type_names.h"

enum { DEEPEST_PATTERN = 32 };

struct binder {
    struct arena *arena;
    VEC(struct template_binding) bindings;
    size_t first_own; // Those before this index belong to the templates around the one that is being bound.
};

// Patterns

static struct template_binding *find_own(const struct binder *binder, const char *name)
{
    for (size_t i = binder->first_own; i < binder->bindings.count; i++)
        if (string_equal(binder->bindings.items[i].name, name))
            return &binder->bindings.items[i];
    return NULL;
}

static void bind_texts(struct binder *binder, const char *name, const char **texts, size_t count, bool is_pack)
{
    struct template_binding *binding = find_own(binder, name);
    if (!binding || binding->argument.is_pack != is_pack)
        return;

    binding->argument.texts = arena_copy(binder->arena, texts, count * sizeof *texts);
    binding->argument.count = count;
    binding->is_known = true;
}

static void deduce(struct binder *binder, const char *pattern, const char *actual, unsigned depth);

// Arguments that the pattern leaves out are defaults.
static void deduce_each(struct binder *binder, struct template_name pattern, struct template_name actual,
                        unsigned depth)
{
    for (size_t i = 0; i < pattern.count && i <= actual.count; i++) {
        const char *plain = plain_type_name(pattern.arguments[i], binder->arena);
        if (ends_with(plain, "...")) {
            const char *name = arena_string(binder->arena, plain, strlen(plain) - strlen("..."));
            if (i + 1 == pattern.count)
                bind_texts(binder, name, actual.count ? actual.arguments + i : NULL, actual.count - i, true);
            return;
        }
        if (i < actual.count)
            deduce(binder, plain, actual.arguments[i], depth + 1);
    }
}

// The pattern's declarator is the end of the argument's, so `T *` and `float const**` make T `float const*`.
static void deduce_beneath(struct binder *binder, struct split_type pattern, const char *actual, unsigned depth)
{
    struct split_type whole = split_declarator(actual, binder->arena);
    if (strchr(whole.declarator, '(') || strchr(pattern.declarator, '['))
        return;
    if (!ends_with(whole.declarator, pattern.declarator))
        return;

    int kept = (int)(strlen(whole.declarator) - strlen(pattern.declarator));
    const char *space = kept && !strchr("*&", *whole.declarator) ? " " : "";
    deduce(binder, pattern.base, arena_format(binder->arena, "%s%s%.*s", whole.base, space, kept, whole.declarator),
           depth + 1);
}

static void deduce(struct binder *binder, const char *pattern, const char *actual, unsigned depth)
{
    if (depth > DEEPEST_PATTERN)
        return;
    if (find_own(binder, pattern)) {
        bind_texts(binder, pattern, &actual, 1, false);
        return;
    }

    struct split_type declared = split_declarator(pattern, binder->arena);
    if (*declared.declarator) {
        deduce_beneath(binder, declared, actual, depth);
        return;
    }

    // An alias may put its arguments anywhere, so only the class's own name will do.
    struct template_name written = split_template_name(pattern, binder->arena);
    struct template_name instance = split_template_name(actual, binder->arena);
    size_t left_out;
    if (find_own(binder, written.base))
        bind_texts(binder, written.base, &instance.base, 1, false);
    else if (!qualified_names_agree(&(struct name_comparison){binder->arena},
                                    split_qualifiers(written.base, binder->arena),
                                    split_qualifiers(instance.base, binder->arena), &left_out))
        return;
    deduce_each(binder, written, instance, depth);
}

// Heads

// The arguments in one list, as the text of a name has them.
static struct template_name flatten(const struct name_part *part, struct arena *arena)
{
    VEC(const char *) texts = {0};
    for (size_t i = 0; i < part->argument_count; i++)
        for (size_t j = 0; j < part->arguments[i].count; j++)
            VEC_PUSH(texts, part->arguments[i].texts[j]);

    struct template_name name = {part->identifier, VEC_TO_ARENA(arena, texts), texts.count};
    VEC_FREE(texts);
    return name;
}

// Whether the source can be what the instance was made from. A parameter of type `auto` adds an argument at the end.
static bool head_fits(const struct declared_scope *scope, const struct name_part *part)
{
    if (part->argument_count < scope->parameter_count)
        return false;

    for (size_t i = 0; i < part->argument_count; i++) {
        const struct template_argument *argument = &part->arguments[i];
        struct template_parameter parameter = {.is_type = true, .is_pack = argument->is_pack};
        if (i < scope->parameter_count)
            parameter = scope->parameters[i];

        int64_t number;
        bool is_number = argument->count && template_argument_number(argument->texts[0], &number);
        if (parameter.is_pack != argument->is_pack || (parameter.is_type && is_number))
            return false;
    }
    return true;
}

static void declare_parameters(struct binder *binder, const struct declared_scope *scope)
{
    binder->first_own = binder->bindings.count;
    for (size_t i = 0; i < scope->parameter_count; i++)
        if (scope->parameters[i].name)
            VEC_PUSH(binder->bindings, {scope->parameters[i].name, {.is_pack = scope->parameters[i].is_pack}});
}

// A class has at most one pack, which is its last parameter.
static void bind_class(struct binder *binder, const struct declared_scope *scope, struct template_name instance)
{
    if (scope->pattern) {
        deduce_each(binder, split_template_name(scope->pattern, binder->arena), instance, 0);
        return;
    }

    size_t count = scope->parameter_count;
    bool has_pack = count && scope->parameters[count - 1].is_pack;
    if (has_pack ? instance.count + 1 < count : instance.count != count)
        return;

    for (size_t i = 0; i < count; i++) {
        const struct template_parameter *parameter = &scope->parameters[i];
        if (parameter->name)
            bind_texts(binder, parameter->name, instance.count ? instance.arguments + i : NULL,
                       parameter->is_pack ? instance.count - i : 1, parameter->is_pack);
    }
}

static void bind_function(struct binder *binder, const struct declared_scope *scope, const struct name_part *part)
{
    for (size_t i = 0; i < scope->parameter_count; i++) {
        const struct template_argument *argument = &part->arguments[i];
        if (scope->parameters[i].name)
            bind_texts(binder, scope->parameters[i].name, argument->texts, argument->count, argument->is_pack);
    }
}

static struct template_bindings finish(struct binder *binder)
{
    struct template_bindings bindings = {VEC_TO_ARENA(binder->arena, binder->bindings), binder->bindings.count};
    VEC_FREE(binder->bindings);
    return bindings;
}

// Both lists end in the declared name. They part where the source has a namespace, or where a friend has no class.
static void bind_path(struct binder *binder, struct declared_path path, const struct name_part *parts,
                      size_t part_count)
{
    size_t shared = 0;
    while (shared < MIN(path.count, part_count) &&
           string_equal(path.scopes[path.count - 1 - shared].identifier, parts[part_count - 1 - shared].identifier))
        shared++;

    for (size_t i = 0; i < path.count; i++) {
        const struct declared_scope *scope = &path.scopes[i];
        declare_parameters(binder, scope);
        if (path.count - i > shared)
            continue;

        const struct name_part *part = &parts[part_count - (path.count - i)];
        if (scope->kind != DECLARED_FUNCTION)
            bind_class(binder, scope, flatten(part, binder->arena));
        else if (head_fits(scope, part))
            bind_function(binder, scope, part);
    }
}

static const struct source_token *tokens_at(struct symbols *symbols, struct source_position position)
{
    return position.file && position.line ? tokens_of_file(symbols, position.file) : NULL;
}

// Gives false if the function is not defined there. Two of one name on one line cannot be told apart.
static bool bind_definition(struct binder *binder, struct symbols *symbols, struct source_position position,
                            const struct name_part *parts, size_t count)
{
    const struct source_token *tokens = tokens_at(symbols, position);
    struct declaration_query query = {DECLARED_FUNCTION, parts[count - 1].identifier, position.line};
    declared_path_list paths = {0};
    if (tokens)
        find_declared_paths(tokens, query, binder->arena, &paths);

    bool is_found = paths.count > 0;
    if (is_found)
        bind_path(binder, paths.items[0], parts, paths.count == 1 ? count : 0);
    VEC_FREE(paths);
    return is_found;
}

// For a lambda that has a head of its own, as in []<int I>() {}. `call` is its operator().
static void bind_lambda(struct binder *binder, struct scope scope, const struct name_part *call)
{
    struct source_position position = scope.routine->declared_at;
    const struct source_token *tokens = tokens_at(scope.symbols, position);
    struct declared_scope head;

    // Without -G, an inlined call is known only by the lines of its code.
    bool is_first_line = scope.routine->entry || !scope.routine->caller;
    if (!tokens || !find_lambda_head(tokens, position.line, is_first_line, binder->arena, &head))
        return;

    declare_parameters(binder, &head);
    if (head_fits(&head, call))
        bind_function(binder, &head, call);
}

struct template_bindings instance_bindings(const struct declared_scope *scope, const char *instance,
                                           struct arena *arena)
{
    struct binder binder = {arena};
    declare_parameters(&binder, scope);
    bind_class(&binder, scope, split_template_name(instance, arena));
    return finish(&binder);
}

// Routines

struct routine_instance {
    name_part_list parts; // Its items are in the arena.
    struct template_bindings bindings;
    bool is_settled;
};

static struct routine_instance *instance_of(struct symbols *symbols, const struct routine *routine)
{
    struct routine_instance *instance = number_map_get(&symbols->instances, (uintptr_t)routine);
    if (instance)
        return instance;

    name_part_list parts = {0};
    if (routine->symbol)
        split_mangled_name(routine->symbol, &symbols->arena, &parts);

    instance = ARENA_NEW(&symbols->arena, struct routine_instance);
    instance->parts = (name_part_list){VEC_TO_ARENA(&symbols->arena, parts), parts.count};
    number_map_put(&symbols->instances, (uintptr_t)routine, instance);
    VEC_FREE(parts);
    return instance;
}

const name_part_list *routine_name_parts(struct symbols *symbols, const struct routine *routine)
{
    return &instance_of(symbols, routine)->parts;
}

// Counts the parts up to the outermost function, or gives zero if none of the name's parts has arguments.
static size_t count_outer_parts(const name_part_list *parts)
{
    bool has_arguments = false;
    VEC_EACH(part, *parts)
        has_arguments |= part->argument_count > 0;

    for (size_t i = 0; has_arguments && i < parts->count; i++)
        if (parts->items[i].is_function)
            return i + 1;
    return 0;
}

const struct template_bindings *scope_bindings(struct scope scope)
{
    struct routine_instance *instance = instance_of(scope.symbols, scope.routine);
    const struct name_part *parts = instance->parts.items;
    size_t count = count_outer_parts(&instance->parts);
    if (!count || instance->is_settled)
        return &instance->bindings;

    // A member that is defined outside its class may be said to begin where it is declared. Another line will tell.
    struct binder binder = {&scope.symbols->arena};
    instance->is_settled = bind_definition(&binder, scope.symbols, scope.routine->declared_at, parts, count) ||
                           bind_definition(&binder, scope.symbols, scope_position(scope), parts, count);

    const struct name_part *last = &VEC_LAST(instance->parts);
    if (count < instance->parts.count && last->argument_count)
        bind_lambda(&binder, scope, last);

    instance->bindings = finish(&binder);
    return &instance->bindings;
}

const char *own_class_named(struct scope scope, const char *identifier)
{
    const char *innermost = NULL;
    VEC_EACH(part, *routine_name_parts(scope.symbols, scope.routine))
        if (part->argument_count && part->whole && string_equal(part->identifier, identifier))
            innermost = part->whole;
    return innermost;
}

const struct template_binding *find_binding(const struct template_bindings *bindings, const char *name)
{
    for (size_t i = 0; i < bindings->count; i++)
        if (string_equal(bindings->items[i].name, name))
            return &bindings->items[i];
    return NULL;
}
