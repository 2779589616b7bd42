// Gathers the turns of a fold (folds.h), by following what each has carried back to the turn that gave it.
#pragma once

#include "debugger/why/cycles.h"

struct why_turns {
    struct explanation *why;
    struct why_cycle cycle;
    VEC(struct why_statement *) list; // In the order that they ran, once they have all been gathered.
    struct number_map is_turn;
    VEC(struct why_value *) outside; // What may have been carried in from other blocks, and has yet to be followed.

    // Where some turn has a carried value. The keys are hashes of a statement's key with a term's index, and with an
    // operand's position.
    struct number_map carried_terms, carried_operands;

    bool branches;        // Some turn carries values from several others.
    bool changes_carried; // Some turn does more to such a value than to combine it with others.
    bool is_cut;          // There are more turns than the limits allow.
};

// A statement that does not feed itself is its only turn. Release them even after an error.
MUST_CHECK struct error *gather_turns(struct explanation *why, struct why_statement *last, struct why_turns *turns);
void turns_release(struct why_turns *turns);

bool is_carried(const struct why_turns *turns, const struct why_value *operand);
// Whether each turn only combines what it is given, as those of a sum over a tree of threads do.
bool is_reduction(const struct why_turns *turns);

// Whether the operand is one of its statement's terms, and has not just gone into one.
bool is_term_itself(const struct why_statement *turn, const struct why_value *operand);
// It counts only the operands that were not tested.
size_t operand_position(const struct why_statement *turn, const struct why_value *operand);
