// Looks at each use of the parameter's name. Whatever is in doubt counts as a change.
//
// Whether a call changes an argument is told by the mangled name of the function, if that has left any code. One that
// has left none may still change it, as std::swap does. Such a call counts if it is a statement by itself, since then
// it is made only for its effects.
#include "symbols/bare/assignments.h"

#include "symbols/debug_info.h"

enum { DEEPEST_CLASS = 32 };

// Calls

static void add_call(traced_call_list *calls, unsigned line, const char *mangled_name)
{
    VEC_EACH(call, *calls)
        if (call->line == line && call->mangled_name == mangled_name)
            return;
    if (mangled_name)
        VEC_PUSH(*calls, {line, mangled_name});
}

void list_traced_calls(struct symbols *symbols, const struct ptx_function *kernel, const char *file,
                       struct line_span lines, traced_call_list *calls)
{
    debug_info_open(symbols);
    for (size_t i = 0; i < kernel->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &kernel->body->instructions[i];
        const char *callee = NULL;
        for (uint32_t k = 0; instruction->parsed->mnemonic == PTX_CALL && k < instruction->operand_count; k++)
            if (instruction->operands[k].kind == PTX_OPERAND_FUNCTION)
                callee = instruction->operands[k].function->name;

        for (const struct ptx_location *at = instruction->location; at; at = at->inlined_at) {
            if (span_has(lines, at->line) && ptx_file_name(kernel->module, at->file) == file)
                add_call(calls, at->line, callee);
            if (at->inlined_at)
                callee = ptx_debug_string(&symbols->data, at->name_label, at->name_offset);
        }
    }
}

// A call that the parameter takes part in.
struct call_in_source {
    const struct source_token *first; // Of the whole call, with its qualifiers or its object.
    const struct source_token *open;
    const char *name;
    bool is_on_parameter; // It calls a member function of the parameter, or of a part of it.
    size_t position;      // Otherwise that is this argument.
};

static bool is_mutable_reference(const char *type)
{
    return ends_with(type, "&") && !ends_with(type, "&&") && !ends_with(type, "const&");
}

// A functor or a constructor has another name than the call shows, so a reference to the very type counts too.
static bool lets_change(const struct change_search *search, const struct call_in_source *call, struct signature callee)
{
    bool is_namesake = string_equal(callee.name, call->name);
    if (call->is_on_parameter)
        return is_namesake && !callee.is_const;
    if (call->position >= callee.count || !is_mutable_reference(callee.parameters[call->position]))
        return false;

    const char *type = callee.parameters[call->position];
    return is_namesake || !search->spelling ||
           (starts_with(type, search->spelling) && strlen(type) == strlen(search->spelling) + 1);
}

static bool is_whole_statement(const struct source_token *tokens, const struct call_in_source *call)
{
    const struct source_token *before = call->first - 1;
    bool follows_header = token_is(before, ")") && token_is_one_of(tokens + before->partner - 1, "if|for|while");
    bool starts_statement = follows_header || token_is_one_of(before, ";|{|}|else|do");
    return starts_statement && token_is(token_after_group(tokens, call->open), ";");
}

static bool is_known_to_copy(const char *name)
{
    static const char known[] = "printf|assert|static_assert|memcpy|memset|free|surf1Dwrite|surf2Dwrite|surf3Dwrite";
    return starts_with(name, "__") || starts_with(name, "atomic") || word_index(known, name, strlen(name)) >= 0;
}

static bool call_may_change(const struct change_search *search, const struct call_in_source *call)
{
    static const char known_to_change[] = "swap|exchange|tie|ref|advance";
    const struct source_token *tokens = search->definition->tokens;
    struct line_span lines = {call->first->line, tokens[call->open->partner].line};
    bool has_left_code = false;

    AUTO_ARENA struct arena arena = {0};
    VEC_EACH(traced, *search->calls) {
        if (!span_has(lines, traced->line))
            continue;

        struct signature callee = read_signature(&arena, traced->mangled_name);
        if (lets_change(search, call, callee))
            return true;
        has_left_code |= string_equal(callee.name, call->name) || string_equal(callee.name, "operator()");
    }

    if (has_left_code || is_known_to_copy(call->name))
        return false;
    return is_whole_statement(tokens, call) || word_index(known_to_change, call->name, strlen(call->name)) >= 0;
}

// The word before a call's brackets and any template arguments, or null.
static const struct source_token *find_callee(const struct source_token *tokens, const struct source_token *open)
{
    const struct source_token *at = open - 1;
    for (int depth = 0; at->kind != SOURCE_END && (depth || token_is(at, ">")); at--) {
        if (token_is_one_of(at, ";|{|}|(|["))
            return NULL;
        depth += token_is(at, ">") - token_is(at, "<");
        at = MIN(at, tokens + at->partner);
    }

    bool is_keyword = token_is_one_of(at, "if|for|while|switch|return|sizeof|decltype|constexpr|static_cast");
    return at->kind == SOURCE_WORD && !is_keyword ? at : NULL;
}

static bool argument_may_change(const struct change_search *search, const struct source_token *argument)
{
    const struct source_token *tokens = search->definition->tokens;
    struct call_in_source call = {.open = argument - 1};
    while (call.open->kind != SOURCE_END && !token_is_one_of(call.open, "(|[|{|;"))
        call.open = MIN(call.open, tokens + call.open->partner) - 1;

    const struct source_token *callee = token_is(call.open, "(") ? find_callee(tokens, call.open) : NULL;
    if (!callee)
        return false;

    for (const struct source_token *at = call.open + 1; at < argument; at = token_after_type_part(tokens, at))
        call.position += token_is(at, ",");
    for (call.first = callee; token_is_one_of(call.first - 1, "::|.|->") && call.first[-2].kind == SOURCE_WORD;)
        call.first -= 2;

    AUTO_ARENA struct arena arena = {0};
    call.name = spell_tokens(&arena, callee, callee + 1);
    return call_may_change(search, &call);
}

// Uses

// The parameter or a part of it, as in `params.dims[2]`.
struct named_part {
    const struct source_token *first, *end;
    const struct type *type; // Null if it is not known.
};

static const struct type *type_of_member(const struct type *type, const struct source_token *name, unsigned depth)
{
    size_t count = 0;
    bool has_members = type && type->kind == TYPE_STRUCT && depth < DEEPEST_CLASS;
    const struct member *members = has_members ? type_members(type, &count) : NULL;

    const struct type *found = NULL;
    for (size_t i = 0; i < count && !found; i++) {
        if (!members[i].name)
            found = type_of_member(members[i].type, name, depth + 1);
        else if (token_is(name, members[i].name))
            found = members[i].type;
    }
    return found;
}

// Whether the type has a pointer in it or, with `of_any_kind`, any number at all.
static bool holds_scalar(const struct type *type, bool of_any_kind, unsigned depth)
{
    if (type->kind != TYPE_STRUCT || depth == DEEPEST_CLASS)
        return of_any_kind || type->kind == TYPE_POINTER;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        if (holds_scalar(members[i].type, of_any_kind, depth + 1))
            return true;
    return false;
}

// The elements of a pointer, or of a class that has one, lie outside the parameter.
static bool has_elements_elsewhere(const struct type *type)
{
    if (!type || type->kind == TYPE_ARRAY)
        return false;
    return type->kind != TYPE_STRUCT || holds_scalar(type, false, 0);
}

// Gives false if the members and subscripts lead out of the parameter.
static bool follow_path(const struct source_token *tokens, struct named_part *part)
{
    for (;;) {
        const struct source_token *next = part->end;
        if (token_is(next, ".") && next[1].kind == SOURCE_WORD) {
            part->type = type_of_member(part->type, next + 1, 0);
            part->end += 2;
        } else if (token_is(next, "[") && !has_elements_elsewhere(part->type)) {
            part->type = part->type ? part->type->target : NULL;
            part->end = token_after_group(tokens, next);
        } else if (token_is(next, ")") && token_is(part->first - 1, "(") && !find_callee(tokens, part->first - 1)) {
            if (token_is_one_of(part->first - 2, "if|while|switch"))
                return true;
            part->first--;
            part->end++;
        } else {
            return !token_is_one_of(next, "[|->");
        }
    }
}

static bool is_written(struct named_part part)
{
    const struct source_token *before = part.first - 1;
    if (token_is_one_of(part.end, "++|--") || token_is_one_of(before, "++|--"))
        return true;
    if (token_is_one_of(part.end, "=|+=|-=|*=|/=|%=|&=|^=|<<=|>>=") || token_is(part.end, "|="))
        return !token_is(before, "*");

    // An output of inline assembly is written as "=r"(name).
    return before->kind == SOURCE_LITERAL && (starts_with(before->text, "\"=") || starts_with(before->text, "\"+"));
}

static bool has_address_taken(struct named_part part)
{
    if (part.type && part.type->kind == TYPE_ARRAY)
        return true;
    if (!token_is(part.first - 1, "&"))
        return false;

    const struct source_token *left = part.first - 2;
    bool ends_cast = token_is(left, ")") && token_is(left - 1, "*");
    return ends_cast || token_is(left, "return") || (left->kind == SOURCE_MARK && !token_is_one_of(left, ")|]"));
}

// As in `auto &alias = name`, `for (int &each : name)` and `reinterpret_cast<int &>(name)`.
static bool is_bound_to_reference(const struct source_token *tokens, struct named_part part)
{
    const struct source_token *before = part.first - 1;
    const struct source_token *mark;
    if (token_is_one_of(before, "=|:"))
        mark = MIN(before - 1, tokens + before[-1].partner) - 1;
    else if (token_is(before, "(") && token_is_one_of(before - 1, ">"))
        mark = before - 2;
    else if (token_is(before, ")"))
        mark = before - 1;
    else
        return false;

    if (mark < tokens || !token_is_one_of(mark, "&|&&"))
        return false;
    for (; mark->kind == SOURCE_WORD || token_is_one_of(mark, "&|&&|::"); mark--)
        if (token_is(mark, "const"))
            return false;
    return true;
}

static bool member_call_may_change(const struct change_search *search, struct named_part part)
{
    // A call of an object is a call of its operator. What that gives may be assigned to, but is not in the parameter.
    AUTO_ARENA struct arena arena = {0};
    bool names_function = !part.type && token_is(part.end - 2, ".");
    struct call_in_source call = {part.first, part.end, "operator()", .is_on_parameter = true};
    if (names_function)
        call.name = spell_tokens(&arena, part.end - 1, part.end);
    return call_may_change(search, &call);
}

static bool use_may_change(const struct change_search *search, const struct source_token *tokens,
                           const struct source_token *name)
{
    struct named_part part = {name, name + 1, search->type};
    if (!token_is(name, search->name) || token_is_one_of(name - 1, ".|->|::") || !follow_path(tokens, &part))
        return false;
    if (is_written(part) || has_address_taken(part) || is_bound_to_reference(tokens, part))
        return true;

    // A macro's definition has no calls that could be traced.
    if (tokens != search->definition->tokens)
        return false;
    if (token_is(part.end, "("))
        return (!part.type || part.type->kind == TYPE_STRUCT) && member_call_may_change(search, part);

    bool is_argument = token_is_one_of(part.first - 1, "(|,") && token_is_one_of(part.end, ")|,");
    return is_argument && argument_may_change(search, part.first);
}

static bool macro_may_change(const struct change_search *search, const struct source_token *macro)
{
    AUTO_ARENA struct arena arena = {0};
    source_token_list tokens = {0};
    split_source(arena_string(&arena, macro->definition, macro->definition_length), &tokens);

    bool may_change = false;
    VEC_EACH(token, tokens)
        may_change |= token->kind == SOURCE_WORD && use_may_change(search, tokens.items, token);
    VEC_FREE(tokens);
    return may_change;
}

// Loops

// A macro may stand for a loop's header.
static bool starts_loop(const struct source_token *tokens, const struct source_token *token)
{
    if (token_is_one_of(token, "for|while|do"))
        return true;
    if (token->kind != SOURCE_WORD || token_is_one_of(token, "if|constexpr|switch") || !token_is(token + 1, "("))
        return false;
    return token_is(token_after_group(tokens, token + 1), "{");
}

static const struct source_token *end_of_loop(const struct source_token *tokens, const struct source_token *start)
{
    const struct source_token *at = start;
    while (at->kind != SOURCE_END) {
        bool may_end = token_is(at, ";") || (token_is(at, "{") && !token_is(start, "do"));
        at = token_after_group(tokens, at);
        if (may_end && !token_is(at, "else") && !(token_is(start, "do") && token_is(at, "while")))
            break;
    }
    return at;
}

static unsigned first_line_after(const struct kernel_definition *definition, const struct source_token *change)
{
    const struct source_token *tokens = definition->tokens;
    for (const struct source_token *at = definition->body; at < tokens + definition->body->partner; at++)
        if (token_is(at, "goto"))
            return definition->lines.first;

    for (const struct source_token *at = definition->body; at < change; at++)
        if (starts_loop(tokens, at) && end_of_loop(tokens, at) > change)
            return at->line;

    const struct source_token *statement = change;
    while (statement > definition->body && !token_is_one_of(statement - 1, ";|{|}"))
        statement--;
    return statement->line;
}

struct first_change find_first_change(const struct change_search *search)
{
    if (search->type && !holds_scalar(search->type, true, 0))
        return (struct first_change){0};

    const struct source_token *tokens = search->definition->tokens;
    const struct source_token *body = search->definition->body;
    for (const struct source_token *at = body; at < tokens + body->partner; at++)
        if (use_may_change(search, tokens, at) || (at->definition && macro_may_change(search, at)))
            return (struct first_change){at->line, first_line_after(search->definition, at)};
    return (struct first_change){0};
}
