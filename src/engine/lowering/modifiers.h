// How a decoder accounts for an opcode's modifiers. To *take* one marks it as modelled, and each can be taken once.
// A list is written "a|b|c", and a word must match in full, so "shared" does not take ".shared::cta".
#pragma once

#include "engine/lowering/decoder.h"
#include "engine/lowering/forms.h"

// These take the opcode's first remaining word that is in the list.
bool take(struct decoder *decoder, const char *list);
int take_any(struct decoder *decoder, const char *list);          // Gives its position in the list, or -1.
uint8_t take_or_first(struct decoder *decoder, const char *list); // The same, with the list's first as the default.

void take_all(struct decoder *decoder, const char *list);
// Takes all that is left, for an instruction whose row's forms list it, and in which it changes no result.
void take_rest(struct decoder *decoder);

enum ptx_type take_type(struct decoder *decoder); // Refuses if none is left.
unsigned take_vector(struct decoder *decoder);    // Gives the vector's length, which is 1 if there is none.
// Takes both, and gives the vector's length. A .b128 is two of .b64, as its registers are.
unsigned take_elements(struct decoder *decoder, enum ptx_type *type);
