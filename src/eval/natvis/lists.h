// The elements of <LinkedListItems>, <TreeItems> and <CustomListItems>, which can be found only by walking them now.
#pragma once

#include "eval/natvis/context.h"

enum { MOST_LISTED = 5000 };

// Appends the elements. After MOST_LISTED of them, a last part says that there are more.
MUST_CHECK struct error *natvis_list_elements(const struct natvis_context *context, const struct xml_element *list,
                                              part_list *parts);
