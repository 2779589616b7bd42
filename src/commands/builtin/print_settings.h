// The settings that say how values are shown. They are rows of the table in settings.c.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct interpreter;

MUST_CHECK struct error *set_pretty(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_pretty(struct interpreter *interpreter, const char *text);
void read_pretty(struct interpreter *interpreter, struct text *value);

MUST_CHECK struct error *set_accesses(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_accesses(struct interpreter *interpreter, const char *text);
void read_accesses(struct interpreter *interpreter, struct text *value);

MUST_CHECK struct error *set_elements(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_elements(struct interpreter *interpreter, const char *text);
void read_elements(struct interpreter *interpreter, struct text *value);

MUST_CHECK struct error *set_repeats(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_repeats(struct interpreter *interpreter, const char *text);
void read_repeats(struct interpreter *interpreter, struct text *value);

// Some settings concern only what gdb shows of host code. They can be given at any time, and are kept for it. The text
// is all that follows `set`.
bool is_gdbs_setting(const char *text);
MUST_CHECK struct error *set_for_gdb(struct interpreter *interpreter, const char *text);
