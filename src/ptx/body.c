// A function's body: nested scopes, labels and instructions.
#include <ctype.h>

#include "base/text.h"
#include "ptx/parser.h"

enum { MOST_REGISTERS = 1 << 24 };

// What a name means in one scope.
struct binding {
    struct binding *other; // The same name in another scope.
    uint32_t scope;
    uint32_t range_count, vector_length;
    struct ptx_operand meaning;
};

// A name that was not yet declared when it was used: a label further on.
struct forward_use {
    struct ptx_operand *operand;
    uint32_t scope, address;
};

struct body_parser {
    struct parser parser;
    struct ptx_function *function;
    struct arena scratch;
    struct name_map names, ranges;
    struct number_map locations;
    const struct ptx_location *location;
    uint32_t scope;
    VEC(uint32_t) scope_parents;
    VEC(struct forward_use) forward_uses;
    VEC(struct ptx_instruction) instructions;
    VEC(uint8_t) register_types;
    VEC(struct ptx_register_range) register_ranges;
    VEC(struct ptx_variable *) variables;
};

static struct binding *declare(struct body_parser *body, struct name_map *map, const char *name,
                               struct ptx_operand meaning)
{
    struct binding *binding = ARENA_NEW(&body->scratch, struct binding);
    *binding = (struct binding){.other = name_map_find(map, name), .scope = body->scope, .meaning = meaning};
    name_map_put(map, name, strlen(name), binding);
    return binding;
}

static const struct binding *in_scope(const struct binding *binding, uint32_t scope)
{
    while (binding && binding->scope != scope)
        binding = binding->other;
    return binding;
}

static size_t without_digits(const char *name, size_t length)
{
    while (length > 1 && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

static const struct binding *look_up(const struct body_parser *body, uint32_t scope, const char *name, size_t length,
                                     uint32_t *number)
{
    size_t stem = without_digits(name, length);
    const struct binding *exact = name_map_get(&body->names, name, length);
    const struct binding *ranges = stem < length ? name_map_get(&body->ranges, name, stem) : NULL;
    unsigned long suffix = ranges ? strtoul(name + stem, NULL, 10) : 0;
    for (;; scope = body->scope_parents.items[scope]) {
        const struct binding *found = in_scope(exact, scope);
        *number = 0;
        if (found)
            return found;
        found = in_scope(ranges, scope);
        *number = (uint32_t)suffix;
        if (found && suffix < found->range_count)
            return found;
        if (scope == 0)
            return NULL;
    }
}

static struct error *declare_registers(struct body_parser *body, const struct ptx_variable *head, uint32_t count)
{
    uint32_t first = (uint32_t)body->register_types.count;
    bool paired = head->type == PTX_B128; // Its name stands for a vector of its two halves.
    uint32_t vector_length = head->vector_length << paired;
    uint64_t total = (uint64_t)MAX(count, 1) * vector_length;
    if (first + total > MOST_REGISTERS)
        return parser_error(&body->parser, "fewer registers");
    VEC_RESERVE(body->register_types, first + total);
    memset(body->register_types.items + first, paired ? PTX_B64 : (int)head->type, total);
    body->register_types.count += total;
    struct binding *binding = declare(body, count ? &body->ranges : &body->names, head->name,
                                      (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = first});
    binding->range_count = count;
    binding->vector_length = vector_length;
    if (body->scope == 0 && vector_length == 1)
        VEC_PUSH(body->register_ranges, {head->name, first, count});
    return NULL;
}

static void bind_variable(struct body_parser *body, const struct ptx_variable *variable)
{
    declare(body, &body->names, variable->name,
            (struct ptx_operand){.kind = PTX_OPERAND_VARIABLE, .variable = variable});
}

static struct error *parse_declaration(struct body_parser *body, enum ptx_linkage linkage)
{
    struct parser *parser = &body->parser;
    struct ptx_variable head = {.function = body->function, .linkage = linkage, .nested = body->scope != 0};
    TRY(parse_declaration_head(parser, &head));
    do {
        TRY(parser_name(parser, &head.name));
        if (head.space == PTX_REG) {
            uint32_t count = 0;
            if (parser_accept(parser, "<")) {
                TRY(parse_count(parser, &count));
                TRY(parser_expect(parser, ">"));
            }
            TRY(declare_registers(body, &head, count));
            continue;
        }
        struct ptx_variable *variable = arena_copy(parser->arena, &head, sizeof head);
        TRY(parse_declarator(parser, variable));
        bind_variable(body, variable);
        VEC_PUSH(body->variables, variable);
    } while (parser_accept(parser, ","));
    return parser_expect(parser, ";");
}

static void name_register(struct body_parser *body, const struct binding *binding, uint32_t number,
                          const char *selector, struct ptx_operand *operand)
{
    operand->index += number * binding->vector_length;
    if (binding->vector_length == 1) {
        operand->name = selector;
    } else if (selector) {
        int element = MAX(word_index("x|y|z|w", selector, strlen(selector)), word_index("r|g|b|a", selector, 1));
        operand->index += (uint32_t)MAX(element, 0) % binding->vector_length;
    } else {
        struct ptx_operand *parts = ARENA_ARRAY(body->parser.arena, struct ptx_operand, binding->vector_length);
        for (uint32_t i = 0; i < binding->vector_length; i++)
            parts[i] = (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = operand->index + i};
        *operand =
            (struct ptx_operand){.kind = PTX_OPERAND_VECTOR, .parts = parts, .part_count = binding->vector_length};
    }
}

// A name that nothing declares is left as a SPECIAL, for note_forward_uses.
static void parse_named_operand(struct body_parser *body, struct ptx_operand *operand)
{
    struct parser *parser = &body->parser;
    struct token token = parser->token;
    const char *dot = memchr(token.text, '.', token.length);
    size_t length = dot ? (size_t)(dot - token.text) : token.length;
    uint32_t number;
    const struct binding *binding = look_up(body, body->scope, token.text, length, &number);
    *operand = (struct ptx_operand){0};
    if (binding && binding->meaning.kind == PTX_OPERAND_REGISTER) {
        *operand = binding->meaning;
        name_register(body, binding, number,
                      dot ? arena_string(parser->arena, dot + 1, token.length - length - 1) : NULL, operand);
    } else if (binding && binding->meaning.kind == PTX_OPERAND_VARIABLE) {
        *operand = binding->meaning;
    } else if (parser_at(parser, "_")) {
        operand->kind = PTX_OPERAND_SINK;
    } else if (!binding && (operand->variable = name_map_get(&parser->module->variable_names, token.text, length))) {
        operand->kind = PTX_OPERAND_VARIABLE;
    } else if (!binding && (operand->function = name_map_get(&parser->module->function_names, token.text, length))) {
        operand->kind = PTX_OPERAND_FUNCTION;
    } else {
        operand->kind = PTX_OPERAND_SPECIAL;
        operand->name = arena_string(parser->arena, token.text, token.length);
    }
    parser_advance(parser);
}

static struct error *parse_operands(struct body_parser *body, const char *closer, struct ptx_operand **list,
                                    uint32_t *count);

static bool name_follows(const struct parser *parser)
{
    struct parser ahead = *parser;
    parser_advance(&ahead);
    return (ahead.token.kind == TOKEN_WORD && !parser_at(&ahead, "WARP_SZ")) || parser_at(&ahead, ")");
}

static struct error *parse_term(struct body_parser *body, struct ptx_operand *operand)
{
    struct parser *parser = &body->parser;
    int bracket = parser_at(parser, "[")   ? 0
                  : parser_at(parser, "{") ? 1
                  : parser_at(parser, "(") ? (name_follows(parser) ? 2 : -1)
                                           : -1;
    if (bracket >= 0) {
        if (++parser->depth > 3)
            return parser_error(parser, "less nesting");
        parser_advance(parser);
        *operand = (struct ptx_operand){.kind = (enum ptx_operand_kind)(PTX_OPERAND_ADDRESS + bracket)};
        TRY(parse_operands(body, (const char *[]){"]", "}", ")"}[bracket], &operand->parts, &operand->part_count));
        parser->depth--;
        return NULL;
    }
    bool negated = (parser_at(parser, "!") || parser_at(parser, "-")) && name_follows(parser);
    if (negated)
        parser_advance(parser);
    if (parser->token.kind != TOKEN_WORD || parser_at(parser, "WARP_SZ"))
        return parse_constant(parser, operand);
    parse_named_operand(body, operand);
    operand->negated = negated;
    if (operand->kind == PTX_OPERAND_VARIABLE && parser_accept(parser, "[")) {
        TRY(parse_integer(parser, &operand->value));
        operand->value = (int64_t)((uint64_t)operand->value * (ptx_type_bits(operand->variable->type) / 8));
        return parser_expect(parser, "]");
    }
    return parser_at(parser, "+") || parser_at(parser, "-") ? parse_integer(parser, &operand->value) : NULL;
}

static struct error *parse_operand(struct body_parser *body, struct ptx_operand *operand)
{
    TRY(parse_term(body, operand));
    if (!parser_accept(&body->parser, "|"))
        return NULL;
    struct ptx_operand *parts = ARENA_ARRAY(body->parser.arena, struct ptx_operand, 2);
    parts[0] = *operand;
    *operand = (struct ptx_operand){.kind = PTX_OPERAND_PAIR, .parts = parts, .part_count = 2};
    return parse_term(body, &parts[1]);
}

static void note_forward_uses(struct body_parser *body, struct ptx_operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].kind == PTX_OPERAND_SPECIAL)
            VEC_PUSH(body->forward_uses, {&operands[i], body->scope, parser_address(&body->parser)});
}

static struct error *parse_operands(struct body_parser *body, const char *closer, struct ptx_operand **list,
                                    uint32_t *count)
{
    struct parser *parser = &body->parser;
    VEC(struct ptx_operand) operands = {0};
    struct error *error = NULL;
    while (!error && !parser_accept(parser, closer)) {
        struct ptx_operand operand = {0};
        error = parse_operand(body, &operand);
        VEC_PUSH(operands, operand);
        if (!error && !parser_at(parser, closer))
            error = parser_expect(parser, ",");
    }
    *list = VEC_TO_ARENA(parser->arena, operands);
    *count = (uint32_t)operands.count;
    note_forward_uses(body, *list, *count);
    VEC_FREE(operands);
    return error;
}

// A module has few distinct opcodes, so each is parsed once and shared by the instructions that use it.
static const struct ptx_opcode *intern_opcode(struct ptx_module *module, const char *text, size_t length)
{
    const struct ptx_opcode *opcode = name_map_get(&module->opcodes, text, length);
    if (!opcode) {
        opcode = ptx_opcode_parse(&module->arena, text, length);
        name_map_put(&module->opcodes, opcode->text, length, (void *)opcode);
    }
    return opcode;
}

// `word` is the opcode's first token. Further modifiers may stand apart from it, as in "ld .global .u32".
static const struct ptx_opcode *parse_opcode(struct parser *parser, struct token word)
{
    if (parser->token.kind != TOKEN_DIRECTIVE)
        return intern_opcode(parser->module, word.text, word.length);

    AUTO_TEXT struct text joined = {0};
    text_append(&joined, word.text, word.length);
    for (; parser->token.kind == TOKEN_DIRECTIVE; parser_advance(parser))
        text_append(&joined, parser->token.text, parser->token.length);
    return intern_opcode(parser->module, joined.bytes, joined.length);
}

static struct error *parse_label(struct body_parser *body, struct token name)
{
    struct parser *parser = &body->parser;
    struct ptx_operand meaning = {.kind = PTX_OPERAND_TARGETS};
    if (parser_accept(parser, ".branchtargets"))
        TRY(parse_operands(body, ";", &meaning.parts, &meaning.part_count));
    else if (parser_accept(parser, ".callprototype") || parser_accept(parser, ".calltargets"))
        TRY(parser_skip_past(parser, ";"));
    else
        meaning = (struct ptx_operand){.kind = PTX_OPERAND_LABEL,
                                       .index = (uint32_t)body->instructions.count,
                                       .value = name.text - parser->module->text};
    declare(body, &body->names, arena_string(&body->scratch, name.text, name.length), meaning);
    return NULL;
}

static struct error *parse_instruction_or_label(struct body_parser *body)
{
    struct parser *parser = &body->parser;
    struct ptx_instruction instruction = {.address = parser_address(parser), .location = body->location};
    if (parser_accept(parser, "@")) {
        instruction.guard = ARENA_NEW(parser->arena, struct ptx_operand);
        TRY(parse_term(body, instruction.guard));
    }
    struct token word = parser->token;
    if (word.kind != TOKEN_WORD)
        return parser_error(parser, "an instruction");
    parser_advance(parser);
    if (parser_accept(parser, ":"))
        return parse_label(body, word);
    instruction.parsed = parse_opcode(parser, word);
    instruction.opcode = instruction.parsed->text;
    TRY(parse_operands(body, ";", &instruction.operands, &instruction.operand_count));
    VEC_PUSH(body->instructions, instruction);
    return NULL;
}

static struct error *parse_position(struct parser *parser, struct ptx_location *location, uint64_t *key)
{
    TRY(parse_count(parser, &location->file));
    TRY(parse_count(parser, &location->line));
    TRY(parse_count(parser, &location->column));
    *key = (uint64_t)location->file << 48 ^ (uint64_t)location->line << 20 ^ location->column;
    return NULL;
}

static struct error *parse_inlining(struct body_parser *body, struct ptx_location *location)
{
    struct parser *parser = &body->parser;
    TRY(parser_expect(parser, "function_name"));
    location->name_label = arena_string(parser->arena, parser->token.text, parser->token.length);
    parser_advance(parser);
    if (parser_accept(parser, "+"))
        TRY(parse_count(parser, &location->name_offset));
    TRY(parser_expect(parser, ","));
    TRY(parser_expect(parser, "inlined_at"));
    struct ptx_location caller = {0};
    uint64_t key = 0;
    TRY(parse_position(parser, &caller, &key));
    // The caller's own place in a chain of inlined calls is that of the latest .loc at its position.
    location->inlined_at = number_map_get(&body->locations, key);
    if (!location->inlined_at)
        location->inlined_at = arena_copy(parser->arena, &caller, sizeof caller);
    return NULL;
}

static struct error *parse_location(struct body_parser *body)
{
    struct ptx_location *location = ARENA_NEW(body->parser.arena, struct ptx_location);
    uint64_t key = 0;
    TRY(parse_position(&body->parser, location, &key));
    if (parser_accept(&body->parser, ","))
        TRY(parse_inlining(body, location));
    number_map_put(&body->locations, key, location);
    body->location = location;
    return NULL;
}

static struct error *parse_statement(struct body_parser *body)
{
    struct parser *parser = &body->parser;
    if (parser_accept(parser, "{")) {
        VEC_PUSH(body->scope_parents, body->scope);
        body->scope = (uint32_t)body->scope_parents.count - 1;
        return NULL;
    }
    if (parser_accept(parser, "}")) {
        body->scope = body->scope_parents.items[body->scope];
        return NULL;
    }
    if (parser_accept(parser, ";"))
        return NULL;
    if (parser->token.kind != TOKEN_DIRECTIVE)
        return parse_instruction_or_label(body);
    if (parser_accept(parser, ".loc"))
        return parse_location(body);
    if (parser_accept(parser, ".pragma"))
        return parser_skip_past(parser, ";");
    enum ptx_linkage linkage = PTX_PRIVATE;
    parser_accept_linkage(parser, &linkage);
    return parse_declaration(body, linkage);
}

static struct error *resolve_forward_uses(struct body_parser *body)
{
    VEC_EACH(use, body->forward_uses) {
        const char *name = use->operand->name;
        uint32_t number;
        const struct binding *binding = look_up(body, use->scope, name, strlen(name), &number);
        if (binding && binding->meaning.kind != PTX_OPERAND_REGISTER)
            *use->operand = binding->meaning;
        else if (name[0] != '%')
            return error_new("PTX line %u: '%s' is not declared", ptx_text_line(body->parser.module, use->address),
                             name);
    }
    return NULL;
}

static struct error *bind_parameters(struct body_parser *body, struct ptx_variable **list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (list[i]->space == PTX_REG)
            TRY(declare_registers(body, list[i], 0));
        else
            bind_variable(body, list[i]);
    }
    return NULL;
}

static struct error *parse_body(struct body_parser *body)
{
    struct ptx_function *function = body->function;
    struct arena *arena = body->parser.arena;
    VEC_PUSH(body->scope_parents, 0);
    TRY(bind_parameters(body, function->results, function->result_count));
    TRY(bind_parameters(body, function->parameters, function->parameter_count));
    while (body->parser.token.kind != TOKEN_END)
        TRY(parse_statement(body));
    TRY(resolve_forward_uses(body));
    // Running off the end returns, and a final label needs an instruction to name.
    VEC_PUSH(body->instructions, {.opcode = "ret",
                                  .parsed = intern_opcode(function->module, "ret", strlen("ret")),
                                  .address = function->end,
                                  .location = body->location});
    function->body = ARENA_NEW(arena, struct ptx_body);
    *function->body = (struct ptx_body){.instructions = VEC_TO_ARENA(arena, body->instructions),
                                        .instruction_count = body->instructions.count,
                                        .register_types = VEC_TO_ARENA(arena, body->register_types),
                                        .register_count = body->register_types.count,
                                        .register_ranges = VEC_TO_ARENA(arena, body->register_ranges),
                                        .register_range_count = body->register_ranges.count,
                                        .variables = VEC_TO_ARENA(arena, body->variables),
                                        .variable_count = body->variables.count};
    return NULL;
}

struct error *ptx_parse_body(struct ptx_function *function)
{
    if (function->body)
        return NULL;
    if (!function->defined)
        return error_new("%s has no definition", function->name);
    struct body_parser body = {.function = function};
    parser_start(&body.parser, function->module, (struct ptx_span){function->begin, function->end});
    struct error *error = parse_body(&body);
    arena_release(&body.scratch);
    name_map_release(&body.names);
    name_map_release(&body.ranges);
    number_map_release(&body.locations);
    VEC_FREE(body.scope_parents);
    VEC_FREE(body.forward_uses);
    VEC_FREE(body.instructions);
    VEC_FREE(body.register_types);
    VEC_FREE(body.register_ranges);
    VEC_FREE(body.variables);
    return error;
}

bool ptx_find_register(const struct ptx_body *body, const char *name, uint32_t *index)
{
    size_t length = strlen(name), stem = without_digits(name, length);
    for (size_t i = 0; i < body->register_range_count; i++) {
        const struct ptx_register_range *range = &body->register_ranges[i];
        unsigned long number = range->count ? strtoul(name + stem, NULL, 10) : 0;
        if (range->count
                ? stem < length && !strncmp(range->name, name, stem) && !range->name[stem] && number < range->count
                : string_equal(range->name, name)) {
            *index = range->first + (uint32_t)number;
            return true;
        }
    }
    return false;
}

static const struct ptx_variable *find_among(struct ptx_variable **list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (string_equal(list[i]->name, name))
            return list[i];
    return NULL;
}

const struct ptx_variable *ptx_find_variable(const struct ptx_function *function, const char *name)
{
    const struct ptx_variable *found = find_among(function->body->variables, function->body->variable_count, name);
    if (!found)
        found = find_among(function->parameters, function->parameter_count, name);
    return found ? found : name_map_find(&function->module->variable_names, name);
}
