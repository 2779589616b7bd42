// Matches the PTX's variables with the routines that own them, and with their declarations.
#include "symbols/bare/statics.h"

#include <ctype.h>

#include "symbols/bare/parameters.h"
#include "symbols/debug_info.h"
#include "symbols/host.h"
#include "symbols/names.h"
#include "symbols/outlines.h"

// The optimiser calls the pieces of `name` name_$_0, name_$_1 and so on, and the flag that stands for it name_$_b.
#define PIECE_MARK "_$_"
#define FLAG_PIECE "b"
#define LOCAL_PREFIX "_ZZ"

// Names

struct static_name {
    const char *function; // Demangled. Null unless the variable is a function's own.
    const char *own;
    const char *piece; // What follows the first PIECE_MARK, or null.
    unsigned ordinal;  // How many variables of the same name its function declares before it.
};

// The second namesake in a function ends with _0, and the twelfth with __10_.
static unsigned read_ordinal(const char *mangled, const char *own)
{
    const char *end = NULL;
    for (const char *found = strstr(mangled, own); found; found = strstr(found + 1, own))
        if (found > mangled && isdigit((unsigned char)found[-1]))
            end = found + strlen(own);

    if (!end || *end != '_')
        return 0;
    return (unsigned)strtoul(end + strspn(end, "_"), NULL, 10) + 1;
}

static struct static_name read_name(struct arena *arena, const char *ptx_name)
{
    const char *mark = strstr(ptx_name, PIECE_MARK);
    const char *mangled = mark ? arena_string(arena, ptx_name, (size_t)(mark - ptx_name)) : ptx_name;
    AUTO_FREE char *readable = demangle(mangled);
    struct static_name name = {.own = arena_format(arena, "%s", readable)};
    if (mark)
        name.piece = mark + strlen(PIECE_MARK);

    const char *colon = strrchr(readable, ':');
    if (starts_with(mangled, LOCAL_PREFIX) && colon && colon > readable) {
        name.function = arena_string(arena, readable, (size_t)(colon - 1 - readable));
        name.own += colon + 1 - readable;
        name.ordinal = read_ordinal(mangled, name.own);
    }
    return name;
}

// Listing

static void note_variables(const struct ptx_operand *operand, struct number_map *used)
{
    if (operand->kind == PTX_OPERAND_VARIABLE)
        number_map_put(used, (uintptr_t)operand->variable, used);
    for (uint32_t i = 0; operand->kind >= PTX_OPERAND_ADDRESS && i < operand->part_count; i++)
        note_variables(&operand->parts[i], used);
}

// The compiler makes variables of its own, such as those that hold strings.
static bool is_users_name(const char *name)
{
    return *name && *name != '$' && !starts_with(name, "__") && !starts_with(name, "_Z") && !strstr(name, " for ");
}

static void add_static(struct scope scope, const struct ptx_variable *storage, bool is_used, bare_static_list *list)
{
    if (storage->space != PTX_SHARED && storage->space != PTX_GLOBAL && storage->space != PTX_CONST)
        return;

    struct arena *arena = &scope.symbols->arena;
    struct static_name name = read_name(arena, storage->name);
    bool is_others = !is_used && (name.function || (storage->space == PTX_SHARED && storage->linkage == PTX_EXTERN));
    if (is_others || !is_users_name(name.own) || ptx_type_is_opaque(storage->type))
        return;

    struct bare_static variable = {storage, name.own, .is_local = name.function != NULL};
    if (name.piece && string_equal(name.piece, FLAG_PIECE)) {
        variable.is_flag = true;
    } else if (name.piece) {
        variable.whole_name = name.own;
        variable.name = arena_format(arena, "%s#%s", name.own, name.piece);
    }
    VEC_PUSH(*list, variable);
}

bare_static_list *list_statics(struct scope scope)
{
    struct symbols *symbols = scope.symbols;
    bare_static_list *kept = number_map_get(&symbols->bare.statics, (uintptr_t)scope.function);
    if (kept)
        return kept;

    const struct ptx_body *body = scope.function->body;
    struct number_map used = {0};
    for (size_t i = 0; i < body->instruction_count; i++)
        for (uint32_t k = 0; k < body->instructions[i].operand_count; k++)
            note_variables(&body->instructions[i].operands[k], &used);

    bare_static_list list = {0};
    for (size_t i = 0; i < body->variable_count; i++)
        add_static(scope, body->variables[i], true, &list);
    VEC_EACH(variable, symbols->module->variables)
        add_static(scope, *variable, number_map_get(&used, (uintptr_t)*variable), &list);

    kept = arena_copy(&symbols->arena, &list, sizeof list);
    kept->items = VEC_TO_ARENA(&symbols->arena, list);
    number_map_put(&symbols->bare.statics, (uintptr_t)scope.function, kept);
    number_map_release(&used);
    VEC_FREE(list);
    return kept;
}

// Owners

// A template's name begins with its result's type, which a variable's name leaves out.
static bool is_function_named(struct scope scope, const char *function)
{
    if (!scope.routine->symbol || !function)
        return false;

    AUTO_FREE char *readable = demangle(scope.routine->symbol);
    size_t extra = strlen(readable) - strlen(function);
    return ends_with(readable, function) && (!extra || readable[extra - 1] == ' ');
}

// The first scope of a routine that is the function. Its routine is null if there is none.
static struct scope find_owner(struct scope any, const char *function)
{
    AUTO_ARENA struct arena arena = {0};
    struct number_map seen = {0};
    struct scope found = {0};

    for (uint32_t i = 0; i < any.function->body->instruction_count && !found.routine; i++) {
        struct scope scope = symbols_scope(any.symbols, any.function, i);
        for (; scope.routine && !number_map_get(&seen, (uintptr_t)scope.routine);
             scope.routine = scope.routine->caller) {
            number_map_put(&seen, (uintptr_t)scope.routine, &seen);
            if (strstr(function, unqualified_name(&arena, scope.routine->name)) && is_function_named(scope, function))
                found = scope;
        }
    }
    number_map_release(&seen);
    return found;
}

static bool is_in_scope(const struct static_declaration *declaration, struct source_position position)
{
    return position.file == declaration->file && span_has(declaration->scope, position.line);
}

// The scope nearest after the declaration, where the fewest of its names can have been hidden. Its routine is null if
// the function has no code there. If `owner` is set, only that routine counts.
static struct scope find_scope_after(struct scope any, const struct routine *owner,
                                     const struct static_declaration *declaration)
{
    struct scope best = {0};
    unsigned best_line = UINT32_MAX;

    for (uint32_t i = 0; i < any.function->body->instruction_count; i++) {
        const struct ptx_location *at = any.function->body->instructions[i].location;
        struct scope scope = symbols_scope(any.symbols, any.function, i);
        for (; at && scope.routine; at = at->inlined_at, scope.routine = scope.routine->caller) {
            struct source_position position = {ptx_file_name(any.function->module, at->file), at->line};
            if (at->line < best_line && is_in_scope(declaration, position) && (!owner || scope.routine == owner)) {
                best = scope;
                best_line = at->line;
            }
        }
    }
    return best;
}

// Declarations

static void adopt_declaration(struct bare_static *variable, const struct static_declaration *declaration,
                              struct scope scope)
{
    variable->declaration = arena_copy(&scope.symbols->arena, declaration, sizeof *declaration);
    variable->scope = scope;
}

// The lines of the function that the scope is in, without those of any function around it.
static bool is_in_own_function(struct scope scope, unsigned line)
{
    struct source_position position = scope_position(scope);
    const struct outline *outline = position.file ? outline_of_file(scope.symbols, position.file) : NULL;
    for (const struct outline_function *each = outline ? outline->functions : NULL; each; each = each->next)
        if (function_has_line(each, line))
            return function_has_line(each, position.line);
    return false;
}

static void describe_local(struct bare_static *variable, struct static_name name, struct scope owner)
{
    variable->scope = owner;
    static_declaration_list found = {0};
    find_static_declarations(owner.symbols, scope_position(owner).file, name.own,
                             variable->storage->space == PTX_SHARED, &found);

    bool has_conditional = false;
    for (size_t i = found.count; i-- > 0;) {
        if (is_in_own_function(owner, found.items[i].line))
            has_conditional |= found.items[i].is_conditional;
        else
            VEC_REMOVE(found, i);
    }

    if (name.ordinal < found.count && (found.count == 1 || !has_conditional)) {
        const struct static_declaration *declaration = &found.items[name.ordinal];
        struct scope after = find_scope_after(owner, owner.routine, declaration);
        adopt_declaration(variable, declaration, after.routine ? after : owner);
    }
    VEC_FREE(found);
}

static bool have_same_type(const struct static_declaration *a, const struct static_declaration *b)
{
    if (!string_equal(a->type, b->type) || a->stars != b->stars || a->dimension_count != b->dimension_count)
        return false;
    for (size_t i = 0; i < a->dimension_count; i++)
        if (!string_equal(a->dimensions[i], b->dimensions[i]))
            return false;
    return true;
}

// Dynamic shared memory is one variable of the module, though functions declare it.
static void describe_global(struct bare_static *variable, struct static_name name, struct scope any)
{
    AUTO_ARENA struct arena arena = {0};
    const struct ptx_variable *storage = variable->storage;
    static_declaration_list found = {0};
    VEC_EACH(file, any.symbols->module->files)
        if (*file && (storage->space == PTX_SHARED || !is_system_source(*file)))
            find_static_declarations(any.symbols, *file, unqualified_name(&arena, name.own),
                                     storage->space == PTX_SHARED, &found);

    bool is_disputed = false;
    VEC_EACH(declaration, found) {
        struct scope scope = scope_outermost(symbols_scope(any.symbols, any.function, 0));
        if (declaration->is_in_function && storage->linkage != PTX_EXTERN)
            continue;
        if (declaration->is_in_function)
            scope = find_scope_after(any, NULL, declaration);

        if (scope.routine && variable->declaration)
            is_disputed |= !have_same_type(variable->declaration, declaration);
        else if (scope.routine)
            adopt_declaration(variable, declaration, scope);
    }

    if (is_disputed)
        variable->declaration = NULL;
    VEC_FREE(found);
}

// The host reaches a managed variable through a pointer.
static const struct type *find_host_type(struct scope scope, const struct bare_static *variable)
{
    const struct ptx_variable *storage = variable->storage;
    if (!scope.function->is_kernel || variable->is_local || !storage->size)
        return NULL;

    const struct type *type = type_of_host_shadow(bare_kernel_of(scope)->host, variable->name);
    if (type && storage->managed)
        type = type->kind == TYPE_POINTER ? type->target : NULL;
    return type && type->size == storage->size ? type : NULL;
}

void describe_static(struct scope scope, struct bare_static *variable)
{
    if (variable->is_described)
        return;
    variable->is_described = true;
    variable->type = find_host_type(scope, variable);
    if (variable->type)
        return;

    AUTO_ARENA struct arena arena = {0};
    struct static_name name = read_name(&arena, variable->storage->name);
    struct scope owner = name.function ? find_owner(scope, name.function) : (struct scope){0};
    if (owner.routine)
        describe_local(variable, name, owner);
    else if (!name.function)
        describe_global(variable, name, scope);
}

static bool has_namesake(struct scope scope, const struct bare_static *variable)
{
    VEC_EACH(other, *list_statics(scope))
        if (other != variable && other->is_local && string_equal(other->name, variable->name))
            return true;
    return false;
}

// The outline takes a function's own static and extern variables for locals too.
static bool is_hidden(struct scope scope, const struct bare_static *variable, const char *name)
{
    const struct outline_variable *local = local_in_source(scope.symbols, scope_position(scope), name);
    const struct static_declaration *declaration = variable->declaration;
    if (variable->is_local)
        return local && declaration && local->line > declaration->line;
    if (local)
        return variable->storage->linkage != PTX_EXTERN || !local->is_unsure;
    return declaration && declaration->is_in_function && !is_in_scope(declaration, scope_position(scope));
}

bool scope_sees_static(struct scope scope, const struct bare_static *variable, const char *name)
{
    if (is_hidden(scope, variable, name) || (variable->is_local && starts_with(name, "::")))
        return false;
    if (!variable->is_local)
        return true;
    if (!variable->scope.routine)
        return false;

    // Each instance of a template has its own variable, and a lambda sees those of the functions around it.
    AUTO_ARENA struct arena arena = {0};
    const char *function = read_name(&arena, variable->storage->name).function;
    if (!variable->declaration)
        return is_function_named(scope, function) && !has_namesake(scope, variable);
    if (!is_in_scope(variable->declaration, scope_position(scope)))
        return false;

    for (; scope.routine; scope.routine = scope.routine->caller)
        if (is_function_named(scope, function))
            return true;
    return false;
}
