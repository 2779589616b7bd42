// Whether a description fits a class. As in Visual Studio, it fits if all its expressions compile, apart from those in
// elements that are marked Optional.
#pragma once

#include "eval/natvis/context.h"

MUST_CHECK struct error *natvis_validate(const struct natvis_context *context, const struct xml_element *element);

// False for an Optional element that does not fit.
bool natvis_is_usable(const struct natvis_context *context, const struct xml_element *element);

// The first child that has one of the names, is usable, and whose condition holds now. It is null if there is none.
MUST_CHECK struct error *natvis_choose(const struct natvis_context *context, const struct xml_element *parent,
                                       const char *names, const struct xml_element **chosen);
