// Takes an opcode's modifiers for a decoder.
#include "engine/lowering/modifiers.h"

#include "base/assert.h"
#include "base/text.h"
#include "engine/ops/families.h"

int take_any(struct decoder *decoder, const char *list)
{
    for (size_t i = 0; i < decoder->opcode->word_count; i++) {
        const struct ptx_word *word = &decoder->opcode->words[i];
        int index = decoder->taken[i] ? -1 : word_index(list, word->text, word->length);
        if (index >= 0) {
            decoder->taken[i] = true;
            return index;
        }
    }
    return -1;
}

bool take(struct decoder *decoder, const char *list)
{
    return take_any(decoder, list) >= 0;
}

uint8_t take_or_first(struct decoder *decoder, const char *list)
{
    int index = take_any(decoder, list);
    return (uint8_t)MAX(index, 0);
}

void take_all(struct decoder *decoder, const char *list)
{
    while (take(decoder, list))
        continue;
}

void take_rest(struct decoder *decoder)
{
    ASSERT(find_decoder(decoder->opcode)->forms);
    for (size_t i = 0; i < decoder->opcode->word_count; i++)
        decoder->taken[i] = true;
}

enum ptx_type take_type(struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->opcode->word_count; i++) {
        enum ptx_type type = decoder->opcode->words[i].type;
        if (!decoder->taken[i] && type && type != PTX_B128) {
            decoder->taken[i] = true;
            return type;
        }
    }
    refuse(decoder, "its type is not modelled");
    return PTX_B32;
}

unsigned take_vector(struct decoder *decoder)
{
    int index = take_any(decoder, "v2|v4|v8");
    return index < 0 ? 1 : 2U << index;
}

unsigned take_elements(struct decoder *decoder, enum ptx_type *type)
{
    if (take(decoder, "b128")) {
        *type = PTX_B64;
        return 2;
    }
    *type = take_type(decoder);
    return take_vector(decoder);
}
