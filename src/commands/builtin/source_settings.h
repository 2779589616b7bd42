// The settings that say where sources are, how many lines are listed, and whose code a step stops in. Each function
// takes what follows the setting's name, but for those that read a value for `with`.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct interpreter;

MUST_CHECK struct error *set_directories(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_directories(struct interpreter *interpreter, const char *text);

MUST_CHECK struct error *set_substitute_path(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *unset_substitute_path(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_substitute_path(struct interpreter *interpreter, const char *text);

MUST_CHECK struct error *set_list_size(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_list_size(struct interpreter *interpreter, const char *text);
void read_list_size(struct interpreter *interpreter, struct text *value);

MUST_CHECK struct error *set_just_my_code(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_just_my_code(struct interpreter *interpreter, const char *text);
void read_just_my_code(struct interpreter *interpreter, struct text *value);
