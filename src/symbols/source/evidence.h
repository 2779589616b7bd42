// Gathers what the program's debug information proves about its source: where its files are, and which of their lines
// were compiled.
#pragma once

#include "symbols/source/build_facts.h"

// Enters the files in the store. Gives the one that the compiler was given, or null if that is not known.
struct header *gather_evidence(struct build_facts *facts, struct header_store *store);

// The value that the host's compiler gave a constant at namespace scope. Null if it recorded none, or if the source
// could give the device another.
const struct host_declaration *find_host_constant(const struct build_facts *facts,
                                                  const struct translation *translation, const struct lexeme *name);
