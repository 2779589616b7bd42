// Takes an opcode's text apart.
#include "ptx/opcode.h"

#include <assert.h>

#include "base/text.h"

static const struct {
    const char *spelling;
    uint32_t traits;
} mnemonics[PTX_MNEMONIC_COUNT] = {[PTX_UNKNOWN_MNEMONIC] = {"", 0},
#define X(name, spelling, traits) [PTX_##name] = {spelling, traits},
                                   PTX_MNEMONICS(X)
#undef X
};

#define X(name, spelling, traits) static_assert((traits) != 0, "say what " spelling " does");
PTX_MNEMONICS(X)
#undef X

static const char *const modifier_spellings[PTX_MODIFIER_COUNT] = {
#define X(name, spelling) [PTX_MOD_##name] = (spelling),
    PTX_MODIFIERS(X)
#undef X
};

static_assert(PTX_MODIFIER_COUNT <= 64, "an opcode's modifiers are the bits of one word");

const char *ptx_mnemonic_name(enum ptx_mnemonic mnemonic)
{
    return mnemonics[mnemonic].spelling;
}

static bool is_spelt(const char *spelling, const char *text, size_t length)
{
    return spelling[0] == text[0] && !strncmp(spelling, text, length) && !spelling[length];
}

static enum ptx_mnemonic find_mnemonic(const char *text, size_t length)
{
    for (int mnemonic = PTX_UNKNOWN_MNEMONIC + 1; mnemonic < PTX_MNEMONIC_COUNT; mnemonic++)
        if (is_spelt(mnemonics[mnemonic].spelling, text, length))
            return (enum ptx_mnemonic)mnemonic;
    return PTX_UNKNOWN_MNEMONIC;
}

static struct ptx_shape parse_shape(const char *word)
{
    if (word[0] != 'm')
        return (struct ptx_shape){0};

    char *rest;
    struct ptx_shape shape = {.m = (unsigned)strtoul(word + 1, &rest, 10)};
    if (!shape.m || *rest != 'n')
        return (struct ptx_shape){0};

    shape.n = (unsigned)strtoul(rest + 1, &rest, 10);
    if (*rest == 'k')
        shape.k = (unsigned)strtoul(rest + 1, NULL, 10);
    return shape;
}

// Adds what one word says to the opcode's summary.
static void summarize_word(struct ptx_opcode *opcode, const struct ptx_word *word)
{
    size_t unqualified = strcspn(word->text, ":");
    for (unsigned modifier = 0; modifier < PTX_MODIFIER_COUNT; modifier++) {
        const char *spelling = modifier_spellings[modifier];
        if (is_spelt(spelling, word->text, unqualified) || is_spelt(spelling, word->text, word->length))
            opcode->modifiers |= UINT64_C(1) << modifier;
    }

    if (opcode->space == PTX_GENERIC)
        opcode->space = ptx_space_named(word->text, unqualified);
    if (!opcode->first_type)
        opcode->first_type = word->type;
    if (word->type)
        opcode->last_type = word->type;
    if (!opcode->shape.m)
        opcode->shape = word->shape;

    int vector = word_index("v2|v4|v8", word->text, word->length);
    if (vector >= 0)
        opcode->vector_length = 2U << vector;
}

static size_t count_dots(const char *text)
{
    size_t count = 0;
    for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.'))
        count++;
    return count;
}

const struct ptx_opcode *ptx_opcode_parse(struct arena *arena, const char *text, size_t length)
{
    struct ptx_opcode *opcode = ARENA_NEW(arena, struct ptx_opcode);
    opcode->text = arena_string(arena, text, length);
    opcode->vector_length = 1;

    size_t mnemonic_length = strcspn(opcode->text, ".");
    opcode->mnemonic = find_mnemonic(opcode->text, mnemonic_length);
    opcode->traits = mnemonics[opcode->mnemonic].traits;

    opcode->word_count = count_dots(opcode->text);
    struct ptx_word *words = ARENA_ARRAY(arena, struct ptx_word, opcode->word_count);
    const char *dot = opcode->text + mnemonic_length;

    for (size_t i = 0; i < opcode->word_count; i++) {
        struct ptx_word *word = &words[i];
        word->length = strcspn(dot + 1, ".");
        word->text = arena_string(arena, dot + 1, word->length);
        word->type = ptx_type_named(word->text, word->length);
        word->shape = parse_shape(word->text);
        summarize_word(opcode, word);
        dot += 1 + word->length;
    }

    opcode->words = words;
    return opcode;
}

const struct ptx_opcode *ptx_opcode_intern(struct name_map *known, struct arena *arena, const char *text, size_t length)
{
    const struct ptx_opcode *opcode = name_map_get(known, text, length);
    if (!opcode) {
        opcode = ptx_opcode_parse(arena, text, length);
        name_map_put(known, opcode->text, length, (void *)opcode);
    }
    return opcode;
}

bool ptx_writes_first_operand(const struct ptx_opcode *opcode)
{
    if (ptx_has_modifier(opcode, PTX_MOD_DEALLOC))
        return false;
    return !ptx_has_trait(opcode, PTX_READS_FIRST_OPERAND) || ptx_has_modifier(opcode, PTX_MOD_RED);
}

bool ptx_names_rounding(const struct ptx_opcode *opcode)
{
    return ptx_has_modifier(opcode, PTX_MOD_RN) || ptx_has_modifier(opcode, PTX_MOD_RZ) ||
           ptx_has_modifier(opcode, PTX_MOD_RM) || ptx_has_modifier(opcode, PTX_MOD_RP);
}
