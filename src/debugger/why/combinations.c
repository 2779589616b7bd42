#include "debugger/why/combinations.h"

#include "debugger/why/numbers.h"
#include "debugger/why/records.h"

size_t count_data_inputs(const struct flow_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < node->input_count; i++)
        count += node->inputs[i].role == FLOW_DATA;
    return count;
}

// An atomic or a warp's reduction names its operation in a modifier.
static enum why_combination combination_in_opcode(const struct flow_node *node)
{
    static const enum why_combination combinations[] = {COMBINES_SUM, COMBINES_LEAST, COMBINES_GREATEST};
    const struct ptx_opcode *opcode = node->call->function->body->instructions[node->instruction].parsed;
    for (size_t i = 0; i < opcode->word_count; i++) {
        int index = word_index("add|min|max", opcode->words[i].text, opcode->words[i].length);
        if (index >= 0)
            return combinations[index];
    }
    return COMBINES_OTHERWISE;
}

enum why_combination combination_of(const struct flow_node *node)
{
    if (node->kind == FLOW_PRODUCT)
        return COMBINES_SUM;
    if (node->kind == FLOW_ATOMIC || node->kind == FLOW_COLLECTIVE)
        return combination_in_opcode(node);
    if (node->kind != FLOW_COMPUTE)
        return COMBINES_NOTHING;

    switch (node->mnemonic) {
    case PTX_CVT:
        return COMBINES_NOTHING;
    case PTX_ADD:
    case PTX_SUB:
    case PTX_FMA:
    case PTX_MAD:
        return COMBINES_SUM;
    case PTX_MUL:
        return COMBINES_PRODUCT;
    case PTX_MIN:
        return COMBINES_LEAST;
    case PTX_MAX:
        return COMBINES_GREATEST;
    default:
        return COMBINES_OTHERWISE;
    }
}

static bool multiplies_and_adds(const struct flow_node *node)
{
    return node->kind == FLOW_COMPUTE && (node->mnemonic == PTX_FMA || node->mnemonic == PTX_MAD);
}

uint16_t term_of_input(const struct flow_node *node, size_t position)
{
    // A product of matrices has pairs of factors, after its accumulator if it has one.
    if (node->kind == FLOW_PRODUCT)
        return (uint16_t)((position + count_data_inputs(node) % 2) / 2);
    return (uint16_t)(multiplies_and_adds(node) ? position / 2 : position);
}

bool is_whole_term(const struct flow_node *node, size_t position)
{
    if (node->kind == FLOW_PRODUCT)
        return position == 0 && count_data_inputs(node) % 2;
    if (multiplies_and_adds(node))
        return position == 2;
    return node->mnemonic != PTX_SUB || position == 0;
}

static struct error *read_input(struct explanation *why, struct why_statement *statement,
                                const struct flow_node *reader, struct flow_input input, double *number)
{
    struct flow_node source;
    TRY(record_trace_input(why, statement->record, reader, input, &source));

    enum ptx_type type = refine_type(statement->ptx_type, input.type, source.place.size);
    if (ptx_type_bits(type) > ptx_type_bits(statement->term_type))
        statement->term_type = type;
    *number = number_of(type, source.value, source.place.size);
    return NULL;
}

struct error *find_terms(struct explanation *why, struct why_statement *statement, const struct flow_node *node)
{
    size_t count = count_data_inputs(node);
    size_t term_count = count ? term_of_input(node, count - 1) + 1u : 0;
    double *terms = ARENA_ARRAY(&why->arena, double, term_count);
    for (size_t i = 0; i < term_count; i++)
        terms[i] = 1;

    size_t position = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i].role != FLOW_DATA)
            continue;

        double number;
        TRY(read_input(why, statement, node, node->inputs[i], &number));
        bool is_taken_away = node->mnemonic == PTX_SUB && position == 1;
        terms[term_of_input(node, position)] *= is_taken_away ? -number : number;
        position++;
    }

    statement->combination = combination_of(node);
    statement->terms = terms;
    statement->term_count = term_count;
    return NULL;
}
