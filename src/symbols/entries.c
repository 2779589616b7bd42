// Reads the attributes of DWARF entries.
#include "symbols/entries.h"

bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value)
{
    Dwarf_Attribute found;
    return dwarf_attr_integrate(entry, attribute, &found) && dwarf_formudata(&found, value) == 0;
}

const char *entry_linkage_name(Dwarf_Die *entry)
{
    Dwarf_Attribute found;
    bool has_one = dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &found) ||
                   dwarf_attr_integrate(entry, DW_AT_linkage_name, &found);
    return has_one ? dwarf_formstring(&found) : NULL;
}

const char *entry_symbol_name(Dwarf_Die *entry)
{
    const char *linkage_name = entry_linkage_name(entry);
    return linkage_name ? linkage_name : dwarf_diename(entry);
}

bool range_walk_next(struct range_walk *walk)
{
    walk->next = dwarf_ranges(walk->entry, walk->next, &walk->base, &walk->low, &walk->high);
    return walk->next > 0;
}

bool read_single_location(Dwarf_Attribute *attribute, struct dwarf_expression *expression)
{
    return dwarf_getlocation(attribute, &expression->operations, &expression->count) == 0;
}

bool location_walk_next(struct location_walk *walk)
{
    walk->next = dwarf_getlocations(walk->attribute, walk->next, &walk->base, &walk->low, &walk->high,
                                    &walk->expression.operations, &walk->expression.count);
    return walk->next > 0;
}
