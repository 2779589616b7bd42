// Matches an opcode with the forms that its decoder states.
#include "engine/lowering/forms.h"

#include "base/text.h"

// A slot's list is not ended by a zero, but by what follows it in the forms.
static bool slot_has(const char *slot, const struct ptx_word *word)
{
    for (;; slot++) {
        size_t length = strcspn(slot, "|?, ");
        if (length == word->length && memcmp(slot, word->text, length) == 0)
            return true;

        slot += length;
        if (*slot != '|')
            return false;
    }
}

// Gives whether the slot takes a word. Of the types, it may take only the first that is left.
static bool fill_slot(const struct ptx_opcode *opcode, const char *slot, bool *taken)
{
    bool has_passed_type = false;
    for (size_t i = 0; i < opcode->word_count; i++) {
        const struct ptx_word *word = &opcode->words[i];
        if (taken[i] || (word->type && has_passed_type))
            continue;

        if (slot_has(slot, word)) {
            taken[i] = true;
            return true;
        }
        if (word->type)
            has_passed_type = true;
    }
    return false;
}

static const char *after_slot(const char *slot)
{
    return skip_spaces(slot + strcspn(slot, ", "));
}

static bool has_form(const struct ptx_opcode *opcode, const char *form)
{
    bool taken[MOST_MODIFIERS] = {0};
    size_t taken_count = 0;
    for (const char *slot = skip_spaces(form); *slot && *slot != ','; slot = after_slot(slot)) {
        bool is_optional = slot[strcspn(slot, "?, ")] == '?';
        if (fill_slot(opcode, slot, taken))
            taken_count++;
        else if (!is_optional)
            return false;
    }
    return taken_count == opcode->word_count;
}

static bool has_any_form(const struct ptx_opcode *opcode, const char *forms)
{
    while (!has_form(opcode, forms)) {
        const char *comma = strchr(forms, ',');
        if (!comma)
            return false;
        forms = comma + 1;
    }
    return true;
}

static bool is_in_any_slot(const char *forms, const struct ptx_word *word)
{
    for (const char *slot = forms; *slot; slot += strspn(slot, ", ")) {
        if (slot_has(slot, word))
            return true;
        slot = after_slot(slot);
    }
    return false;
}

static void refuse_form(struct decoder *decoder, const char *forms)
{
    for (size_t i = 0; i < decoder->opcode->word_count; i++) {
        const struct ptx_word *word = &decoder->opcode->words[i];
        if (!is_in_any_slot(forms, word))
            refuse(decoder, "the %s .%s is not modelled", word->type ? "type" : "modifier", word->text);
    }
    refuse(decoder, "this combination of types and modifiers is not modelled");
}

bool check_forms(struct decoder *decoder, const char *forms)
{
    // A program has many instructions but few opcodes, so those that have passed are remembered.
    static struct name_map passed;
    static struct arena arena;
    const struct ptx_opcode *opcode = decoder->opcode;
    if (name_map_find(&passed, opcode->text))
        return true;

    if (!has_any_form(opcode, forms)) {
        refuse_form(decoder, forms);
        return false;
    }

    size_t length = strlen(opcode->text);
    name_map_put(&passed, arena_string(&arena, opcode->text, length), length, (void *)forms);
    return true;
}
