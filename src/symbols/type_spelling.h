// g++, clang and gdb each spell a type's name in their own way. This gives them one spelling, which is close to the
// demangler's: "pair<const long unsigned int, A<4UL>>" becomes "pair<unsigned long const, A<4> >".
#pragma once

#include "base/text.h"

// Appends the name. Any text may be given, and what is not understood is kept.
void text_add_type_spelling(struct text *text, const char *name);
