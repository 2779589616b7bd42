// Assembles the sections in one pass, and then fills in the symbols, which may be used before they are defined.
#include "ptx/sections.h"

#include <ctype.h>

#include "base/text.h"
#include "ptx/lexer.h"

// A symbol's value, to be added in or taken out once every label is known.
struct symbol_fixup {
    struct ptx_token name;
    uint32_t section, offset;
    uint8_t size;
    bool subtract;
};

struct section_assembler {
    struct ptx_parser parser;
    struct ptx_debug_data *data;
    uint32_t section;
    VEC(struct symbol_fixup) fixups;
};

static const uint64_t *define(struct ptx_debug_data *data, const char *name, size_t length, uint64_t value)
{
    uint64_t *stored = arena_copy(&data->arena, &value, sizeof value);
    name_map_put(&data->values, name, length, stored);
    return stored;
}

// A value is a sum or a difference of numbers and symbols.
static struct error *assemble_value(struct section_assembler *assembler, uint8_t size)
{
    struct ptx_parser *parser = &assembler->parser;
    struct ptx_data_section *section = &assembler->data->sections.items[assembler->section];
    uint64_t value = 0;

    do {
        bool subtract = parser_accept(parser, "-");
        if (parser->token.kind == TOKEN_NUMBER) {
            uint64_t number = strtoull(parser->token.text, NULL, 0);
            value += subtract ? -number : number;
        } else if (parser->token.kind == TOKEN_WORD || parser->token.kind == TOKEN_DIRECTIVE) {
            VEC_PUSH(assembler->fixups,
                     {parser->token, assembler->section, (uint32_t)section->bytes.count, size, subtract});
        } else {
            return parser_error(parser, "a number or a label");
        }
        parser_advance(parser);
    } while (parser_accept(parser, "+") || parser_at(parser, "-"));

    VEC_RESERVE(section->bytes, section->bytes.count + size);
    memcpy(section->bytes.items + section->bytes.count, &value, size);
    section->bytes.count += size;
    return NULL;
}

// A leading zero would make it octal.
static bool starts_decimal(const char *at)
{
    return isdigit((unsigned char)at[0]) && !(at[0] == '0' && isdigit((unsigned char)at[1]));
}

// Assembles a line such as ".b8 17" or ".b8 1,2,3", and gives the next. For any other line it gives null.
static const char *assemble_byte_line(struct ptx_data_section *section, const char *line)
{
    if (line[0] != '.' || line[1] != 'b' || line[2] != '8' || line[3] != ' ')
        return NULL;

    size_t count = section->bytes.count;
    const char *at = line + strlen(".b8");
    while ((*at == ' ' || *at == ',') && starts_decimal(at + 1)) {
        unsigned value = 0;
        for (at++; isdigit((unsigned char)*at); at++)
            value = value * 10 + (unsigned)(*at - '0');
        if (section->bytes.count == section->bytes.capacity)
            VEC_RESERVE(section->bytes, section->bytes.count + 1);
        section->bytes.items[section->bytes.count] = (uint8_t)value;
        section->bytes.count++;
    }

    if (*at == '\n')
        return at + 1;
    section->bytes.count = count;
    return NULL;
}

// Nearly all of a section is such lines, and there may be millions, so they bypass the lexer.
static void assemble_plain_bytes(struct section_assembler *assembler)
{
    struct ptx_data_section *section = &assembler->data->sections.items[assembler->section];
    for (const char *line = assembler->parser.token.text; line; line = assemble_byte_line(section, line))
        assembler->parser.next = line;
    parser_advance(&assembler->parser);
}

static struct error *assemble_statement(struct section_assembler *assembler)
{
    struct ptx_parser *parser = &assembler->parser;
    struct ptx_token token = parser->token;
    if (token.kind == TOKEN_WORD) {
        define(assembler->data, token.text, token.length,
               assembler->data->sections.items[assembler->section].bytes.count);
        parser_advance(parser);
        return parser_expect(parser, ":");
    }

    int width = word_index(".b8|.b16|.b32|.b64", token.text, token.length);
    if (width < 0)
        return parser_error(parser, "section data");
    parser_advance(parser);
    do
        TRY(assemble_value(assembler, (uint8_t)(1 << width)));
    while (parser_accept(parser, ","));
    return NULL;
}

static void apply_fixup(struct ptx_debug_data *data, const struct symbol_fixup *fixup)
{
    if (fixup->name.kind == TOKEN_DIRECTIVE) // The name of a section stands for its start.
        return;

    const uint64_t *value = name_map_get(&data->values, fixup->name.text, fixup->name.length);
    if (!value) {
        value = define(data, fixup->name.text, fixup->name.length,
                       PTX_SYMBOL_BASE + ((uint64_t)data->symbols.count << PTX_SYMBOL_SHIFT));
        VEC_PUSH(data->symbols, arena_string(&data->arena, fixup->name.text, fixup->name.length));
    }

    uint8_t *place = data->sections.items[fixup->section].bytes.items + fixup->offset;
    uint64_t sum = 0;
    memcpy(&sum, place, fixup->size);
    sum += fixup->subtract ? -*value : *value;
    memcpy(place, &sum, fixup->size);
}

static uint32_t section_named(struct ptx_debug_data *data, const char *name)
{
    for (uint32_t i = 0; i < data->sections.count; i++)
        if (string_equal(data->sections.items[i].name, name))
            return i;
    VEC_PUSH(data->sections, {.name = name});
    return (uint32_t)data->sections.count - 1;
}

static struct error *assemble(struct section_assembler *assembler, const struct ptx_module *module)
{
    VEC_EACH(label, module->labels)
        define(assembler->data, module->text + label->begin, label->end - label->begin, label->begin);

    VEC_EACH(section, module->sections) {
        assembler->section = section_named(assembler->data, section->name);
        parser_start(&assembler->parser, (struct ptx_module *)module, section->text);
        assemble_plain_bytes(assembler);
        while (assembler->parser.token.kind != TOKEN_END) {
            TRY(assemble_statement(assembler));
            assemble_plain_bytes(assembler);
        }
    }

    VEC_EACH(fixup, assembler->fixups)
        apply_fixup(assembler->data, fixup);
    return NULL;
}

struct error *ptx_assemble_sections(const struct ptx_module *module, struct ptx_debug_data *data)
{
    struct section_assembler assembler = {.data = data};
    struct error *error = assemble(&assembler, module);
    VEC_FREE(assembler.fixups);
    return error;
}

const char *ptx_debug_string(const struct ptx_debug_data *data, const char *label, uint32_t offset)
{
    const uint64_t *start = name_map_find(&data->values, label);
    VEC_EACH(section, data->sections) {
        if (!string_equal(section->name, ".debug_str"))
            continue;
        struct cursor cursor = {.bytes = {section->bytes.items, section->bytes.count}};
        cursor_slice(&cursor, (start ? *start : 0) + offset);
        const char *string = cursor_string(&cursor);
        return cursor.overrun ? NULL : string;
    }
    return NULL;
}

void ptx_debug_data_release(struct ptx_debug_data *data)
{
    VEC_EACH(section, data->sections)
        VEC_FREE(section->bytes);
    VEC_FREE(data->sections);
    VEC_FREE(data->symbols);
    name_map_release(&data->values);
    arena_release(&data->arena);
}
