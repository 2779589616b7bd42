// Parses a function's body: declarations, labels, source locations and instructions.
#include "base/text.h"
#include "ptx/constant.h"
#include "ptx/declaration.h"
#include "ptx/inlining.h"
#include "ptx/joins.h"
#include "ptx/operand.h"

enum { MOST_REGISTERS = 1 << 24 };

struct body_parser {
    struct ptx_function *function;
    struct ptx_parser parser;
    struct ptx_scopes scopes;
    struct operand_parser operands;

    const struct ptx_location *location; // That of the latest .loc.
    VEC(struct location_directive) directives;

    VEC(struct ptx_instruction) instructions;
    VEC(uint8_t) register_types;
    VEC(struct ptx_register_range) register_ranges;
    VEC(struct ptx_variable *) variables;
};

// Declares `count` numbered names or, if that is zero, the one name.
static struct error *declare_registers(struct body_parser *body, const struct ptx_variable *head, uint32_t count)
{
    bool is_pair = head->type == PTX_B128; // Its name stands for a vector of its two halves.
    uint32_t vector_length = is_pair ? 2 * head->vector_length : head->vector_length;
    uint32_t first = (uint32_t)body->register_types.count;
    uint64_t total = (uint64_t)MAX(count, 1) * vector_length;
    if (first + total > MOST_REGISTERS)
        return parser_error(&body->parser, "fewer registers");

    VEC_RESERVE(body->register_types, first + total);
    memset(body->register_types.items + first, is_pair ? PTX_B64 : (int)head->type, total);
    body->register_types.count += total;

    struct ptx_operand meaning = {.kind = PTX_OPERAND_REGISTER, .index = first};
    scopes_declare(&body->scopes, head->name,
                   (struct ptx_binding){.meaning = meaning, .range_count = count, .vector_length = vector_length});
    if (body->scopes.current == OUTERMOST_SCOPE && vector_length == 1)
        VEC_PUSH(body->register_ranges, {head->name, first, count});
    return NULL;
}

static void bind_variable(struct body_parser *body, const struct ptx_variable *variable)
{
    struct ptx_operand meaning = {.kind = PTX_OPERAND_VARIABLE, .variable = variable};
    scopes_declare(&body->scopes, variable->name, (struct ptx_binding){.meaning = meaning});
}

static struct error *parse_registers(struct body_parser *body, const struct ptx_variable *head)
{
    uint32_t count = 0;
    if (parser_accept(&body->parser, "<")) {
        TRY(parse_count(&body->parser, &count));
        TRY(parser_expect(&body->parser, ">"));
    }
    return declare_registers(body, head, count);
}

static struct error *parse_variable(struct body_parser *body, const struct ptx_variable *head)
{
    struct ptx_variable *variable = arena_copy(body->parser.arena, head, sizeof *head);
    TRY(parse_declarator(&body->parser, variable));
    bind_variable(body, variable);
    VEC_PUSH(body->variables, variable);
    return NULL;
}

static struct error *parse_declaration(struct body_parser *body, enum ptx_linkage linkage)
{
    struct ptx_parser *parser = &body->parser;
    bool is_nested = body->scopes.current != OUTERMOST_SCOPE;
    struct ptx_variable head = {.function = body->function, .linkage = linkage, .nested = is_nested};
    TRY(parse_declaration_head(parser, &head));

    do {
        TRY(parser_name(parser, &head.name));
        if (head.space == PTX_REG)
            TRY(parse_registers(body, &head));
        else
            TRY(parse_variable(body, &head));
    } while (parser_accept(parser, ","));
    return parser_expect(parser, ";");
}

// A module has few distinct opcodes, so each is parsed once and shared by the instructions that use it.
static const struct ptx_opcode *intern_opcode(struct ptx_module *module, const char *text, size_t length)
{
    return ptx_opcode_intern(&module->opcodes, &module->arena, text, length);
}

// `word` is the opcode's first token. Further modifiers may stand apart from it, as in "ld .global .u32".
static const struct ptx_opcode *parse_opcode(struct ptx_parser *parser, struct ptx_token word)
{
    if (parser->token.kind != TOKEN_DIRECTIVE)
        return intern_opcode(parser->module, word.text, word.length);

    AUTO_TEXT struct text joined = {0};
    text_append(&joined, word.text, word.length);
    for (; parser->token.kind == TOKEN_DIRECTIVE; parser_advance(parser))
        text_append(&joined, parser->token.text, parser->token.length);
    return intern_opcode(parser->module, joined.bytes, joined.length);
}

// A label names the next instruction, a table for brx, or the prototype or targets of an indirect call.
static struct error *parse_label(struct body_parser *body, struct ptx_token name)
{
    struct ptx_parser *parser = &body->parser;
    struct ptx_operand meaning = {.kind = PTX_OPERAND_TARGETS};
    if (parser_accept(parser, ".branchtargets"))
        TRY(parse_operands(&body->operands, ";", &meaning.parts, &meaning.part_count));
    else if (parser_accept(parser, ".callprototype") || parser_accept(parser, ".calltargets"))
        TRY(parser_skip_past(parser, ";"));
    else
        meaning = (struct ptx_operand){.kind = PTX_OPERAND_LABEL,
                                       .index = (uint32_t)body->instructions.count,
                                       .value = name.text - parser->module->text};

    scopes_declare(&body->scopes, arena_string(&body->scopes.arena, name.text, name.length),
                   (struct ptx_binding){.meaning = meaning});
    return NULL;
}

static struct error *parse_instruction_or_label(struct body_parser *body)
{
    struct ptx_parser *parser = &body->parser;
    struct ptx_instruction instruction = {.address = parser_address(parser), .location = body->location};
    if (parser_accept(parser, "@")) {
        instruction.guard = ARENA_NEW(parser->arena, struct ptx_operand);
        TRY(parse_term(&body->operands, instruction.guard));
    }

    struct ptx_token word = parser->token;
    if (word.kind != TOKEN_WORD)
        return parser_error(parser, "an instruction");
    parser_advance(parser);
    if (parser_accept(parser, ":"))
        return parse_label(body, word);

    instruction.parsed = parse_opcode(parser, word);
    TRY(parse_operands(&body->operands, ";", &instruction.operands, &instruction.operand_count));
    VEC_PUSH(body->instructions, instruction);
    return NULL;
}

static struct error *parse_position(struct ptx_parser *parser, struct ptx_location *location)
{
    TRY(parse_count(parser, &location->file));
    TRY(parse_count(parser, &location->line));
    return parse_count(parser, &location->column);
}

static struct error *parse_inlining(struct body_parser *body, struct ptx_location *location)
{
    struct ptx_parser *parser = &body->parser;
    TRY(parser_expect(parser, "function_name"));
    location->name_label = arena_string(parser->arena, parser->token.text, parser->token.length);
    parser_advance(parser);
    if (parser_accept(parser, "+"))
        TRY(parse_count(parser, &location->name_offset));
    TRY(parser_expect(parser, ","));
    TRY(parser_expect(parser, "inlined_at"));

    struct ptx_location *call = ARENA_NEW(parser->arena, struct ptx_location);
    location->inlined_at = call;
    return parse_position(parser, call);
}

static struct error *parse_location(struct body_parser *body)
{
    struct ptx_location *location = ARENA_NEW(body->parser.arena, struct ptx_location);
    TRY(parse_position(&body->parser, location));
    if (parser_accept(&body->parser, ","))
        TRY(parse_inlining(body, location));

    VEC_PUSH(body->directives, {location, body->instructions.count});
    body->location = location;
    return NULL;
}

static struct error *parse_statement(struct body_parser *body)
{
    struct ptx_parser *parser = &body->parser;
    if (parser_accept(parser, "{")) {
        scopes_enter(&body->scopes);
        return NULL;
    }
    if (parser_accept(parser, "}")) {
        scopes_leave(&body->scopes);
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
    TRY(bind_parameters(body, function->results, function->result_count));
    TRY(bind_parameters(body, function->parameters, function->parameter_count));
    while (body->parser.token.kind != TOKEN_END)
        TRY(parse_statement(body));
    TRY(resolve_forward_uses(&body->operands));
    link_inlined_calls(body->directives.items, body->directives.count, body->instructions.items,
                       body->instructions.count);

    // Running off the end returns, and a final label needs an instruction to name.
    VEC_PUSH(body->instructions, {.parsed = intern_opcode(function->module, "ret", strlen("ret")),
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
    if (function->module->debug)
        ptx_mark_joins(function->body, arena);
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
    scopes_init(&body.scopes);
    body.operands = (struct operand_parser){.parser = &body.parser, .scopes = &body.scopes};
    struct error *error = parse_body(&body);

    scopes_release(&body.scopes);
    VEC_FREE(body.directives);
    VEC_FREE(body.operands.forward_uses);
    VEC_FREE(body.instructions);
    VEC_FREE(body.register_types);
    VEC_FREE(body.register_ranges);
    VEC_FREE(body.variables);
    return error;
}
