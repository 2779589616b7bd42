// Finds the mangled names in which a class appears, and takes its name from one of them.
#include "symbols/class_names.h"

#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/names.h"

enum { MOST_WITNESSES = 8, LONGEST_ALIAS_CHAIN = 64 };

enum witness_kind {
    WITNESS_BASE,      // A member that stands for the class as another's base.
    WITNESS_OBJECT,    // A member function of the class.
    WITNESS_PARAMETER, // A function that takes the class.
};

// A mangled name that holds a class's name.
struct name_witness {
    enum witness_kind kind;
    const char *mangled;
    size_t position, parameter_count; // Neither counts `this`.
    const struct name_witness *next;
};

struct class_evidence {
    const struct name_witness *witnesses;
    size_t count;
    bool is_settled;
    const char *name;
};

static struct class_evidence *evidence_for(struct symbols *symbols, Dwarf_Off entry)
{
    struct class_evidence *evidence = number_map_get(&symbols->class_evidence, entry);
    if (!evidence) {
        evidence = ARENA_NEW(&symbols->arena, struct class_evidence);
        number_map_put(&symbols->class_evidence, entry, evidence);
    }
    return evidence;
}

static bool is_class_entry(Dwarf_Die *entry)
{
    int tag = dwarf_tag(entry);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

// Notes the witness for the class that the entry's type is, or points or refers to.
static void add_witness(struct symbols *symbols, Dwarf_Die entry, struct name_witness witness)
{
    for (unsigned depth = 0; !is_class_entry(&entry); depth++) {
        Dwarf_Attribute attribute;
        bool goes_on = depth < LONGEST_ALIAS_CHAIN && dwarf_tag(&entry) != DW_TAG_subroutine_type &&
                       dwarf_attr_integrate(&entry, DW_AT_type, &attribute) && dwarf_formref_die(&attribute, &entry);
        if (!goes_on)
            return;
    }

    struct class_evidence *evidence = evidence_for(symbols, dwarf_dieoffset(&entry));
    if (witness.kind == WITNESS_PARAMETER && evidence->count >= MOST_WITNESSES)
        return;
    witness.next = evidence->witnesses;
    evidence->witnesses = arena_copy(&symbols->arena, &witness, sizeof witness);
    evidence->count++;
}

static bool is_this(Dwarf_Die *parameter)
{
    const char *name = dwarf_diename(parameter);
    return name && string_equal(name, "this");
}

static void index_function(struct symbols *symbols, Dwarf_Die *function)
{
    struct name_witness witness = {WITNESS_PARAMETER, entry_linkage_name(function)};
    if (!witness.mangled)
        return;

    Dwarf_Die child;
    EACH_CHILD(child, function)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && !is_this(&child))
            witness.parameter_count++;

    EACH_CHILD(child, function) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        if (is_this(&child)) {
            add_witness(symbols, child, (struct name_witness){WITNESS_OBJECT, witness.mangled});
        } else {
            add_witness(symbols, child, witness);
            witness.position++;
        }
    }
}

static void index_witnesses(struct symbols *symbols, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        const char *name = tag == DW_TAG_member ? dwarf_diename(&child) : NULL;

        if (name && starts_with(name, BASE_PREFIX))
            add_witness(symbols, child, (struct name_witness){WITNESS_BASE, name + strlen(BASE_PREFIX)});
        else if (tag == DW_TAG_subprogram)
            index_function(symbols, &child);
        else if (depth < DEEPEST_ENTRY && (is_class_entry(&child) || tag == DW_TAG_namespace))
            index_witnesses(symbols, &child, depth + 1);
    }
}

static void index_module(struct symbols *symbols)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die entry;
    while (dwarf_get_units(symbols->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0)
        index_witnesses(symbols, &entry, 0);
    symbols->has_class_evidence = true;
}

static int depth_change(char c)
{
    if (c == '<' || c == '(' || c == '{' || c == '[')
        return 1;
    return c == '>' || c == ')' || c == '}' || c == ']' ? -1 : 0;
}

// The last "::" that is in no brackets, or null. What follows the word "operator" belongs to the last name.
static const char *find_last_qualifier(const char *name)
{
    const char *last = NULL;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += depth_change(*at);
        if (depth != 0 || !starts_with(at, "::"))
            continue;

        last = at;
        bool is_operator = starts_with(at, "::operator") && strchr(" ()[]<>=!+-*/%&|^~,", at[strlen("::operator")]);
        if (is_operator)
            break;
    }
    return last;
}

static const char *class_of_function(const char *mangled, struct arena *arena)
{
    AUTO_FREE char *name = demangle_briefly(mangled);
    const char *end = find_last_qualifier(name);
    return end ? arena_string(arena, name, (size_t)(end - name)) : NULL;
}

// Leaves the class of "T const*&".
static void cut_declarators(char *type)
{
    size_t length = strlen(type);
    for (;;) {
        if (ends_with(type, " const"))
            length -= strlen(" const");
        else if (ends_with(type, " volatile"))
            length -= strlen(" volatile");
        else if (length && strchr("*& ", type[length - 1]))
            length--;
        else
            return;
        type[length] = 0;
    }
}

// The parameters are read from the right, since only their end is easy to find.
static const char *class_of_parameter(const struct name_witness *witness, struct arena *arena)
{
    AUTO_FREE char *signature = demangle(witness->mangled);
    char *end = strrchr(signature, ')');
    char *found = NULL;
    size_t count = 0;
    int depth = 0;

    for (char *at = end; at && at > signature && depth <= 0;) {
        at--;
        depth += depth_change(*at);
        if (depth <= 0 && !(depth == 0 && *at == ','))
            continue;

        if (++count == witness->parameter_count - witness->position)
            found = arena_string(arena, at + 1, (size_t)(end - at - 1));
        end = at;
    }
    if (!found || count != witness->parameter_count)
        return NULL;

    cut_declarators(found);
    return skip_spaces(found);
}

static const char *testimony(const struct name_witness *witness, struct arena *arena)
{
    if (witness->kind == WITNESS_OBJECT)
        return class_of_function(witness->mangled, arena);
    if (witness->kind == WITNESS_PARAMETER)
        return class_of_parameter(witness, arena);

    AUTO_FREE char *name = demangle(arena_format(arena, "_Z%s", witness->mangled));
    return arena_format(arena, "%s", name);
}

// A parameter may be spelt as "f<T>::type", which names the class only by way of a typedef.
static bool agrees_with(const char *exact, const char *loose)
{
    const char *qualifier = find_last_qualifier(exact);
    const char *own = qualifier ? qualifier + strlen("::") : exact;
    size_t length = strcspn(own, "<");
    return length == strcspn(loose, "<") && strncmp(own, loose, length + 1) == 0;
}

static const char *ask_witnesses(struct symbols *symbols, const struct class_evidence *evidence, const char *loose)
{
    for (enum witness_kind kind = WITNESS_BASE; kind <= WITNESS_PARAMETER; kind++) {
        for (const struct name_witness *witness = evidence->witnesses; witness; witness = witness->next) {
            AUTO_ARENA struct arena scratch = {0};
            const char *name = witness->kind == kind ? testimony(witness, &scratch) : NULL;
            if (name && agrees_with(name, loose))
                return arena_format(&symbols->arena, "%s", name);
        }
    }
    return NULL;
}

static const char *find_exact_name(struct symbols *symbols, Dwarf_Die *entry, const struct class_evidence *evidence)
{
    const char *given = dwarf_diename(entry);
    if (symbols->host || !given || starts_with(given, "_Z") || is_base_part(entry))
        return type_entry_name(symbols, entry);

    if (!symbols->has_class_evidence)
        index_module(symbols);
    return ask_witnesses(symbols, evidence, given);
}

static bool find_class_entry(const struct type *type, Dwarf_Die *entry)
{
    const struct aggregate *aggregate = type->kind == TYPE_STRUCT ? type->aggregate : NULL;
    return aggregate && aggregate->symbols && find_entry(aggregate->symbols, aggregate->entry, entry);
}

const char *type_exact_name(const struct type *type)
{
    Dwarf_Die entry;
    if (!find_class_entry(type, &entry))
        return NULL;

    struct symbols *symbols = type->aggregate->symbols;
    struct class_evidence *evidence = evidence_for(symbols, type->aggregate->entry);
    if (!evidence->is_settled)
        evidence->name = find_exact_name(symbols, &entry, evidence);
    evidence->is_settled = true;
    return evidence->name;
}

const char *type_declaring_file(const struct type *type)
{
    Dwarf_Die entry;
    if (!find_class_entry(type, &entry))
        return NULL;

    const struct symbols *symbols = type->aggregate->symbols;
    if (symbols->host)
        return dwarf_decl_file(&entry);

    uint64_t file;
    return entry_number(&entry, DW_AT_decl_file, &file) ? ptx_file_name(symbols->module, (uint32_t)file) : NULL;
}

unsigned type_declaring_line(const struct type *type)
{
    Dwarf_Die entry;
    uint64_t line = 0;
    if (find_class_entry(type, &entry))
        entry_number(&entry, DW_AT_decl_line, &line);
    return (unsigned)line;
}
