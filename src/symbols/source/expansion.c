// The lexemes that are yet to be read are kept on a stack. A macro's replacement is pushed there, above a marker that
// says where it ends, and the macro cannot be used again until that marker has been popped.
#include "symbols/source/expansion.h"

enum { DEEPEST_MACRO = 200 };

struct macro_pass {
    struct expander *expander;
    VEC(const struct macro *) active;
    unsigned depth;
    struct error *error;
};

// One use of a macro.
struct invocation {
    const struct macro *macro;
    struct lexeme name;
    lexeme_list call;                   // From its opening parenthesis to its closing one.
    VEC(struct lexeme_range) arguments; // Within `call`.
};

static void expand_range(struct macro_pass *expansion, struct lexeme_range input, lexeme_list *output);

static void push_reversed(lexeme_list *pending, struct lexeme_range range)
{
    for (const struct lexeme *lexeme = range.end; lexeme > range.first; lexeme--)
        VEC_PUSH(*pending, lexeme[-1]);
}

static bool is_active(const struct macro_pass *expansion, const struct lexeme *name)
{
    VEC_EACH(macro, expansion->active)
        if (same_spelling(&(*macro)->name, name))
            return true;
    return false;
}

// Gives false at the end of the input.
static bool pop(struct macro_pass *expansion, lexeme_list *pending, struct lexeme *lexeme)
{
    while (pending->count) {
        *lexeme = pending->items[--pending->count];
        if (lexeme->kind != SOURCE_END) {
            lexeme->is_final |= lexeme->kind == SOURCE_WORD && is_active(expansion, lexeme);
            return true;
        }
        expansion->active.count--;
    }
    return false;
}

static bool parenthesis_is_next(const lexeme_list *pending)
{
    size_t count = pending->count;
    while (count && pending->items[count - 1].kind == SOURCE_END)
        count--;
    return count && lexeme_is(&pending->items[count - 1], "(");
}

static int nesting_change(const struct lexeme *lexeme)
{
    return (int)lexeme_is(lexeme, "(") - (int)lexeme_is(lexeme, ")");
}

static void split_arguments(struct invocation *invocation)
{
    const struct macro *macro = invocation->macro;
    size_t wanted = (size_t)(macro->parameters.end - macro->parameters.first);
    struct lexeme_range inside = {invocation->call.items + 1, &VEC_LAST(invocation->call)};
    if (!wanted && is_empty_range(inside))
        return;

    int depth = 0;
    const struct lexeme *start = inside.first;
    for (const struct lexeme *each = inside.first; each < inside.end; each++) {
        depth += nesting_change(each);
        bool takes_rest = macro->is_variadic && invocation->arguments.count + 1 == wanted;
        if (depth == 0 && !takes_rest && lexeme_is(each, ",")) {
            VEC_PUSH(invocation->arguments, {start, each});
            start = each + 1;
        }
    }
    VEC_PUSH(invocation->arguments, {start, inside.end});

    if (macro->is_variadic && invocation->arguments.count + 1 == wanted)
        VEC_PUSH(invocation->arguments, {inside.end, inside.end});
}

static struct error *read_arguments(struct macro_pass *expansion, lexeme_list *pending, struct invocation *invocation)
{
    const struct lexeme *name = &invocation->name;
    int depth = 0;
    do {
        struct lexeme lexeme;
        if (!pop(expansion, pending, &lexeme))
            return error_new("The arguments of the macro %.*s are not closed.", (int)name->length, name->text);
        VEC_PUSH(invocation->call, lexeme);
        depth += nesting_change(&lexeme);
    } while (depth > 0);

    split_arguments(invocation);
    size_t wanted = (size_t)(invocation->macro->parameters.end - invocation->macro->parameters.first);
    if (invocation->arguments.count != wanted)
        return error_new("The macro %.*s takes %zu argument%s, and was given %zu.", (int)name->length, name->text,
                         wanted, wanted == 1 ? "" : "s", invocation->arguments.count);
    return NULL;
}

// Null unless the lexeme names a parameter.
static const struct lexeme_range *argument_for(const struct invocation *invocation, const struct lexeme *lexeme)
{
    for (size_t i = 0; i < invocation->arguments.count; i++)
        if (same_spelling(&invocation->macro->parameters.first[i], lexeme))
            return &invocation->arguments.items[i];
    return NULL;
}

static void append_quoted(struct macro_pass *expansion, struct lexeme_range argument, lexeme_list *result)
{
    AUTO_TEXT struct text plain = {0};
    spell_lexemes(argument, &plain);

    AUTO_TEXT struct text escaped = {0};
    for (const char *at = text_string(&plain); *at; at++)
        text_format(&escaped, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    split_string(arena_format(expansion->expander->arena, "\"%s\"", text_string(&escaped)), result);
}

// Joins the lexeme at `index` to the one before it.
static void paste(struct macro_pass *expansion, lexeme_list *result, size_t index)
{
    struct lexeme *left = &result->items[index - 1], *right = left + 1;
    size_t length = (size_t)left->length + right->length;
    struct expander *expander = expansion->expander;
    expander->budget -= MIN(expander->budget, length);
    if (!expander->budget)
        return;

    enum source_token_kind kind;
    left->text =
        arena_format(expander->arena, "%.*s%.*s", (int)left->length, left->text, (int)right->length, right->text);
    past_token(left->text, &kind);
    *left = (struct lexeme){
        .text = left->text, .length = (uint32_t)length, .kind = (uint8_t)kind, .follows_space = left->follows_space};
    VEC_REMOVE(*result, index);
}

static bool lacks_variable_arguments(const struct invocation *invocation)
{
    return invocation->macro->is_variadic && invocation->arguments.count &&
           is_empty_range(VEC_LAST(invocation->arguments));
}

static void substitute(struct macro_pass *expansion, const struct invocation *invocation, struct lexeme_range body,
                       lexeme_list *result);

// After "__VA_OPT__(".
static void append_optional(struct macro_pass *expansion, const struct invocation *invocation,
                            struct lexeme_range *body, lexeme_list *result)
{
    struct lexeme_range inside = {body->first, body->first};
    for (int depth = 1; !is_empty_range(*body) && depth > 0; body->first++) {
        depth += nesting_change(body->first);
        inside.end = body->first;
    }

    expansion->depth++;
    if (!lacks_variable_arguments(invocation) && expansion->depth < DEEPEST_MACRO)
        substitute(expansion, invocation, inside, result);
    expansion->depth--;
}

// Appends what the start of the body stands for, and moves past it. An operand of ## is not expanded.
static void append_piece(struct macro_pass *expansion, const struct invocation *invocation, struct lexeme_range *body,
                         bool is_pasted, lexeme_list *result)
{
    const struct lexeme *lexeme = body->first++;
    const struct lexeme_range *argument = argument_for(invocation, lexeme);
    bool may_quote = lexeme_is(lexeme, "#") && !is_empty_range(*body);
    const struct lexeme_range *quoted = may_quote ? argument_for(invocation, body->first) : NULL;

    if (quoted) {
        body->first++;
        append_quoted(expansion, *quoted, result);
    } else if (invocation->macro->is_variadic && lexeme_is(lexeme, "__VA_OPT__") && range_accept(body, "(")) {
        append_optional(expansion, invocation, body, result);
    } else if (!argument) {
        VEC_PUSH(*result, *lexeme);
    } else if (is_pasted || range_starts_with(*body, "##")) {
        append_lexemes(result, *argument);
    } else {
        expand_range(expansion, *argument, result);
    }
}

static void substitute(struct macro_pass *expansion, const struct invocation *invocation, struct lexeme_range body,
                       lexeme_list *result)
{
    size_t operand_start = result->count; // Of the left operand of a ##, which may be empty.
    while (!is_empty_range(body) && result->count < expansion->expander->budget) {
        bool is_pasted = range_accept(&body, "##");
        if (is_empty_range(body))
            break;

        const struct lexeme *piece = body.first;
        size_t start = result->count;
        append_piece(expansion, invocation, &body, is_pasted, result);
        if (result->count > start)
            result->items[start].follows_space = piece->follows_space && !is_pasted;

        // GNU C's ", ## __VA_ARGS__" pastes nothing, but drops the comma if there are no such arguments.
        bool has_left = is_pasted && start > operand_start;
        bool follows_comma = has_left && lexeme_is(&result->items[start - 1], ",");
        if (!is_pasted)
            operand_start = start;
        else if (follows_comma && result->count == start && lacks_variable_arguments(invocation))
            result->count--;
        else if (has_left && !follows_comma && result->count > start)
            paste(expansion, result, start);
    }
}

static struct error *push_replacement(struct macro_pass *expansion, const struct invocation *invocation,
                                      lexeme_list *pending)
{
    struct expander *expander = expansion->expander;
    const struct lexeme *name = &invocation->name;
    if (expansion->depth + expansion->active.count >= DEEPEST_MACRO)
        return error_new("Macros are nested more than %d deep in %.*s.", DEEPEST_MACRO, (int)name->length, name->text);

    lexeme_list result = {0};
    expansion->depth++;
    substitute(expansion, invocation, invocation->macro->body, &result);
    expansion->depth--;

    expander->budget -= MIN(expander->budget, result.count + invocation->call.count + 1);
    if (!expander->budget) {
        VEC_FREE(result);
        return error_new("The expansion of the macro %.*s is too long.", (int)name->length, name->text);
    }

    VEC_EACH(lexeme, result)
        lexeme->line = name->line;
    if (result.count)
        result.items->follows_space = name->follows_space;

    VEC_PUSH(*pending, {.kind = SOURCE_END});
    push_reversed(pending, all_lexemes(&result));
    VEC_PUSH(expansion->active, invocation->macro);
    expander->has_replaced = true;
    VEC_FREE(result);
    return NULL;
}

static void replace(struct macro_pass *expansion, const struct macro *macro, struct lexeme name, lexeme_list *pending,
                    lexeme_list *output)
{
    struct invocation invocation = {macro, name};
    struct error *error = macro->kind == MACRO_FUNCTION ? read_arguments(expansion, pending, &invocation) : NULL;
    if (!error)
        error = push_replacement(expansion, &invocation, pending);

    if (error) {
        name.is_doubtful = true;
        VEC_PUSH(*output, name);
        append_lexemes(output, all_lexemes(&invocation.call));
    }
    if (expansion->error)
        error_free(error);
    else
        expansion->error = error;

    VEC_FREE(invocation.call);
    VEC_FREE(invocation.arguments);
}

// The macro that is to replace a word, or null.
static const struct macro *choose_macro(const struct expander *expander, struct lexeme *word,
                                        const lexeme_list *pending)
{
    struct macro_meaning meaning = macro_find(expander->view, word);
    if (!meaning.may_be_object && !(meaning.may_be_function && parenthesis_is_next(pending)))
        return NULL;
    if (expander->spares && expander->spares(word, meaning, expander->context))
        return NULL;

    word->is_doubtful = !meaning.is_certain || meaning.macro->kind == MACRO_OPAQUE;
    return word->is_doubtful ? NULL : meaning.macro;
}

static void expand_range(struct macro_pass *expansion, struct lexeme_range input, lexeme_list *output)
{
    lexeme_list pending = {0};
    push_reversed(&pending, input);

    struct lexeme lexeme;
    while (pop(expansion, &pending, &lexeme)) {
        bool is_eligible = lexeme.kind == SOURCE_WORD && !lexeme.is_final && !lexeme.is_doubtful;
        const struct macro *macro = is_eligible ? choose_macro(expansion->expander, &lexeme, &pending) : NULL;
        if (macro)
            replace(expansion, macro, lexeme, &pending, output);
        else
            VEC_PUSH(*output, lexeme);
    }
    VEC_FREE(pending);
}

struct error *expand_macros(struct expander *expander, struct lexeme_range input, lexeme_list *output)
{
    struct macro_pass expansion = {expander};
    expand_range(&expansion, input, output);
    VEC_FREE(expansion.active);
    return expansion.error;
}
