// The values and types that template parameters stand for in an expression.
#pragma once

#include "eval/tree.h"
#include "symbols/template_bindings.h"

// Those of the environment's routine. There are none if it has no routine.
const struct template_bindings *environment_bindings(const struct environment *environment);

// The argument that a parameter stands for, or null. One member of a pack is named as in Rest#1.
const char *template_argument_text(const struct environment *environment, const char *name);

// The result is null if no template parameter has the name. It is an error if one has, but is no number.
MUST_CHECK struct error *build_template_value(const struct node_builder *builder, const char *name, node_t *result);

// sizeof...(name), for a pack of template parameters or of a function's parameters.
MUST_CHECK struct error *build_pack_size(const struct node_builder *builder, const char *name, node_t *result);

// Appends a binding as in "BN = 8" or "Rest = {int, float}".
void describe_binding(const struct environment *environment, const struct template_binding *binding, struct text *text);
