// Finds the instructions at which a variable takes a new value. Only src/symbols includes this.
#pragma once

#include "symbols/locations.h"
#include "symbols/registers.h"
#include "symbols/source/outline.h"

// A *holder* is something that may have a variable's value: a register, by its index, or else the location of a claim,
// by the claim's index added to the count of registers.
#define NO_HOLDER UINT32_MAX

// What it means that a holder is claimed just before an instruction.
enum claim_meaning {
    CLAIM_TRUSTED,
    CLAIM_OF_ASSIGNMENT, // An assignment is here. If the holder is not new, the claim is old and that value is lost.
    CLAIM_UNEXPLAINED,   // If the holder is new, some assignment is near, and the value is lost.
};

// What happens to the variable at one instruction.
struct change {
    unsigned lost_from; // Before it, the assignment on this line may have given a value that is nowhere. Or zero.
    uint32_t claimed;   // Before it, too. A holder or NO_HOLDER.
    enum claim_meaning meaning;
    unsigned line;     // The instruction's own, for when the claim loses the value.
    uint32_t assigned; // The register in which it leaves the variable's new value, or NO_HOLDER.
    bool may_read;     // Its line reads the variable.
};

// All that is known of one variable.
struct variable_evidence {
    struct scope scope; // Its routine is the variable's.
    const struct register_facts *registers;
    claim_list claims;
    const struct outline_variable *declaration; // Null if the source has none, or cannot be read.
    const struct type *type;
    bool is_parameter;
};

// Gives an element for each instruction, which the caller frees.
struct change *find_changes(const struct variable_evidence *evidence);

// Whether the use can change what the variable's own location holds, as assigning through a reference does not.
bool use_changes_location(const struct variable_evidence *evidence, const struct outline_use *use);
