// Checks the structure of a Natvis file. Its expressions can be checked only against a type, which validation.c does.
#include "eval/natvis/schema.h"

#define TYPE_CONTENT "DisplayString|StringView|Expand|Intrinsic"

// These describe Visual Studio's own windows and plug-ins, which change no value.
static const char passed_over[] = "CustomVisualizer|UIVisualizer|HResult|LocalizedStrings|Version|MostDerivedType|Skip";

// An element that is not listed holds no others, and needs nothing.
static const struct rule {
    const char *name;
    const char *allowed;       // The children that it may have.
    const char *needed[3];     // The children that it must have.
    const char *attributes[2]; // The attributes that it must have.
} rules[] = {
    {"AutoVisualizer", "Type|Intrinsic"},
    {"Type", TYPE_CONTENT "|AlternativeType|SmartPointer", .attributes = {"Name"}},
    {"AlternativeType", "", .attributes = {"Name"}},
    {"Synthetic", TYPE_CONTENT, .attributes = {"Name"}},
    {"Intrinsic", "Parameter", .attributes = {"Name"}},
    {"Expand", NATVIS_EXPANSIONS},
    {"ArrayItems", "Direction|Rank|Size|LowerBound|ValuePointer", {"Size", "ValuePointer"}},
    {"IndexListItems", "Size|ValueNode", {"Size", "ValueNode"}},
    {"LinkedListItems", "Size|HeadPointer|NextPointer|ValueNode", {"HeadPointer", "NextPointer"}},
    {"TreeItems",
     "Size|HeadPointer|LeftPointer|RightPointer|ValueNode",
     {"HeadPointer", "LeftPointer", "RightPointer"}},
    {"CustomListItems", "Variable|Size|" NATVIS_STATEMENTS},
    {"Variable", "", .attributes = {"Name", "InitialValue"}},
    {"Loop", NATVIS_STATEMENTS},
    {"If", NATVIS_STATEMENTS, .attributes = {"Condition"}},
    {"Elseif", NATVIS_STATEMENTS, .attributes = {"Condition"}},
    {"Else", NATVIS_STATEMENTS},
};

static struct rule rule_for(const struct xml_element *element)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (xml_is(element, rules[i].name))
            return rules[i];
    return (struct rule){element->name, ""};
}

static struct error *check_needs(const struct xml_element *element, const struct rule *rule)
{
    for (size_t i = 0; i < COUNT_OF(rule->needed) && rule->needed[i]; i++)
        if (!xml_child(element, rule->needed[i]))
            return xml_error(element, "<%s> needs a <%s>.", element->name, rule->needed[i]);

    for (size_t i = 0; i < COUNT_OF(rule->attributes) && rule->attributes[i]; i++)
        if (!xml_attribute(element, rule->attributes[i]))
            return xml_error(element, "<%s> needs the attribute %s.", element->name, rule->attributes[i]);

    if (xml_is(element, "Item") && xml_is(element->parent, "Expand") && !xml_attribute(element, "Name"))
        return xml_error(element, "<Item> needs the attribute Name.");
    if (xml_is(element, "Direction") && word_index("Forward|Backward", element->text, strlen(element->text)) < 0)
        return xml_error(element, "<Direction> is Forward or Backward.");
    return NULL;
}

static void warn_once(const struct xml_element *element, struct text *warnings)
{
    AUTO_TEXT struct text warning = {0};
    text_format(&warning, "<%s> is not supported, and is passed over.\n", element->name);
    if (!strstr(text_string(warnings), warning.bytes))
        text_format(warnings, "%s:%u: %s", element->file, element->line, warning.bytes);
}

static struct error *check_element(const struct xml_element *element, struct text *warnings)
{
    struct rule rule = rule_for(element);
    TRY(check_needs(element, &rule));

    for (const struct xml_element *child = element->first_child; child; child = child->next) {
        if (xml_is(child, passed_over))
            warn_once(child, warnings);
        else if (xml_is(child, rule.allowed))
            TRY(check_element(child, warnings));
        else
            return xml_error(child, "<%s> cannot be in <%s>.", child->name, element->name);
    }
    return NULL;
}

struct error *natvis_check_schema(const struct xml_element *root, struct text *warnings)
{
    if (!xml_is(root, "AutoVisualizer"))
        return xml_error(root, "A Natvis file starts with <AutoVisualizer>, and not with <%s>.", root->name);
    return check_element(root, warnings);
}
