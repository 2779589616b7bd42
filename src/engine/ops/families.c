// Finds a mnemonic's decoder, and lists them all for the manual.
#include "engine/ops/families.h"

#include "base/assert.h"

static const struct instruction_family *const families[] = {
    &integer_family, &bits_family,    &compare_family, &float_family,      &convert_family,     &memory_family,
    &atomic_family,  &control_family, &barrier_family, &collective_family, &async_family,       &matrix_family,
    &wgmma_family,   &tcgen05_family, &texture_family, &video_family,      &video_scalar_family};

static const struct decoder_row *general_rows[PTX_MNEMONIC_COUNT], *float_rows[PTX_MNEMONIC_COUNT];

static void index_rows(void)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (size_t j = 0; j < families[i]->count; j++) {
            const struct decoder_row *row = &families[i]->rows[j];
            const struct decoder_row **index = row->for_floats ? float_rows : general_rows;
            ASSERT(!index[row->mnemonic]);
            index[row->mnemonic] = row;
        }
    }
}

const struct decoder_row *find_decoder(const struct ptx_opcode *opcode)
{
    static bool is_indexed;
    if (!is_indexed) {
        index_rows();
        is_indexed = true;
    }

    if (ptx_type_is_float(opcode->last_type) && float_rows[opcode->mnemonic])
        return float_rows[opcode->mnemonic];
    return general_rows[opcode->mnemonic];
}

void engine_list_instructions(void (*visit)(void *context, const char *family, const char *mnemonic), void *context)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (size_t j = 0; j < families[i]->count; j++)
            visit(context, families[i]->title, ptx_mnemonic_name(families[i]->rows[j].mnemonic));
}
