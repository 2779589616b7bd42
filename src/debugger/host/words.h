// What rewrite.c does to a word that gdb would take for something else: a device variable, or $1 and its kin.
#pragma once

#include "debugger/host/operands.h"

// Any other word stays as it is, unless it is a reference into device memory. `is_indexed` says that a bracket follows.
MUST_CHECK struct error *word_replace(struct rewriter *rewriter, const char **word, bool is_indexed);
