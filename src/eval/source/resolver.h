// What the files that work out the source's constants and aliases share. Only this folder includes it.
//
// A declaration's text is evaluated where it stands, by C++'s rules for scopes and templates, and never by the looser
// ones of the prompt. Whatever would take more of a compiler than is here gives an error, and no guess.
#pragma once

#include "eval/tree.h"
#include "symbols/source/brackets.h"
#include "symbols/source/sites.h"

enum term_kind {
    TERM_VALUE,
    TERM_TYPE,
    TERM_NAMESPACE,
    TERM_TEMPLATE, // One that has not been given its arguments.
    TERM_FUNCTION,
    TERM_PACK,
    TERM_UNKNOWN, // A template's argument that could not be read.
};

struct term_list {
    const struct term *const *items;
    size_t count;
};

// What a template's parameter or a function's stands for. A class is bound too, to the instance that is meant.
struct term_binding {
    const struct term_binding *next;
    const struct entity *entity;
    const struct term *term;
};

// The body that a class's instance is made from.
struct class_body {
    const struct entity *definition; // Null until it has been chosen.
    const struct term_binding *bindings;
};

// What a name or a template's argument stands for. A type has either an entity, a name or a target.
struct term {
    enum term_kind kind;
    node_t value;

    const struct entity *entity;         // The first declaration of a class or a template.
    const struct term_binding *bindings; // Those of the scopes around the entity.
    const struct term *outer;            // The class that the entity is a member of, or null.
    struct class_body *body;
    const char *name;           // Of a built-in type, or of one that only the demangler has named.
    struct term_list arguments; // With packs spread out. For a pack, its members.
    bool has_arguments;
    bool is_loose; // It may be another built-in type of the same size and sign, as `long long` is to `long`.

    const struct term *target;
    enum type_kind derivation; // Pointer, reference or array.
    uint64_t count;
    bool is_const, is_volatile;
};

// Where names are looked up from.
struct lookup_point {
    const struct entity *scope;
    const struct lexeme *position; // Only what is declared before it can be seen.
    const struct term_binding *bindings;
    bool is_demangled; // The text is the compiler's, so a name that the source lacks still stands for one type.
};

struct resolver {
    const struct node_builder *builder;
    struct arena *arena;
    struct source_site site;
    const struct branch *known;            // The branch that is known to have been compiled.
    const struct entity *open_enumeration; // The one whose enumerator is being worked out, or null.
    unsigned depth, steps;
    bool is_skipping;       // Only the type of what is being read matters, as in the unchosen side of a ?:.
    struct number_map memo; // Terms, by a hash of an entity and its bindings.

    // These say more about the last error.
    bool met_variable;
    bool lacks_standard_member; // As `enable_if<false>::type` does.
};

// Some text that is being evaluated.
struct passage_reader {
    struct resolver *resolver;
    struct lookup_point from;
    struct lexeme_range rest;
    bool is_in_angles;          // So a > ends it.
    const struct term *pending; // The first operand, if that has been read already.
    const struct entity *last;  // What the last part of the last name was declared as.
};

// An entity, with the bindings of the scopes around it.
struct bound_entity {
    const struct entity *entity; // Null if nothing has the name.
    const struct term_binding *bindings;
    bool is_own_class; // The name is that of a class, seen from within.
};

enum likeness { LIKENESS_SAME, LIKENESS_DIFFERENT, LIKENESS_UNKNOWN };

#define LEXEME_TEXT(lexeme) (int)(lexeme)->length, (lexeme)->text

// terms.c

const struct term *make_term(struct resolver *resolver, struct term term);
const struct term *value_term(struct resolver *resolver, node_t value);
const struct term *builtin_term(struct resolver *resolver, const char *name);
const struct term *class_term(struct resolver *resolver, struct bound_entity sighting);
struct term_list append_term(struct resolver *resolver, struct term_list list,
                             const struct term *term); // Spreads a pack.

const struct term_binding *bind_entity(struct resolver *resolver, const struct term_binding *next,
                                       const struct entity *entity, const struct term *term);
const struct term *bound_term(const struct term_binding *bindings,
                              const struct entity *entity); // Null if there is none.

enum likeness compare_terms(const struct term *a, const struct term *b);
enum likeness compare_lists(struct term_list a, struct term_list b);
const char *spell_term(struct resolver *resolver, const struct term *term);
const char *describe_term(struct resolver *resolver, const struct term *term); // The same, but shortened if it is long.
MUST_CHECK struct error *type_of_term(struct resolver *resolver, const struct term *term, const struct type **type);

// Each step of the work is counted, and so is its depth. The caller counts that off with leave_step.
MUST_CHECK struct error *enter_step(struct resolver *resolver);
static inline struct error *leave_step(struct resolver *resolver, struct error *error)
{
    resolver->depth--;
    return error;
}

// searches.c

MUST_CHECK struct error *find_unqualified(struct resolver *resolver, struct lookup_point from,
                                          const struct lexeme *name, struct bound_entity *found);
// `scope` is a namespace, a class or an enumeration.
MUST_CHECK struct error *find_qualified(struct resolver *resolver, const struct term *scope, const struct lexeme *name,
                                        struct bound_entity *found);

// doubts.c

bool is_compiled(const struct resolver *resolver, const struct entity *entity);
bool is_left_out(const struct resolver *resolver, const struct entity *entity);
const char *entity_place(struct resolver *resolver, const struct entity *entity); // As in "a.cu:12".

// A sentence about a header that was not found, with a space before it. It is empty if all were.
const char *advise_on_headers(struct resolver *resolver);

// Lists those of the namesakes that may have been compiled.
MUST_CHECK struct error *doubt_about(struct resolver *resolver, const struct namesake *namesakes);
MUST_CHECK struct error *doubt_about_macro(struct resolver *resolver, const struct lexeme *name);

// Starts to read some of the unit's text, unless the build's flags decide what that is.
MUST_CHECK struct error *start_reading(struct resolver *resolver, struct lookup_point from, struct lexeme_range text,
                                       struct passage_reader *reader);
MUST_CHECK struct error *cannot_follow(const struct passage_reader *reader);
MUST_CHECK struct error *expect_end(const struct passage_reader *reader);

// names.c

// Reads a name with its qualifiers and arguments.
MUST_CHECK struct error *read_name(struct passage_reader *reader, const struct term **result);
MUST_CHECK struct error *meaning_of(struct resolver *resolver, struct bound_entity sighting,
                                    const struct term **result);

// The viewpoint of an entity's own declaration.
struct lookup_point viewpoint_of(struct bound_entity sighting);

// type_ids.c

// Reads a type, a template or a constant expression.
MUST_CHECK struct error *read_term(struct passage_reader *reader, const struct term **result);
MUST_CHECK struct error *evaluate_term(struct resolver *resolver, struct lookup_point from, struct lexeme_range text,
                                       const struct term **result);
bool starts_with_type_word(struct lexeme_range text);
MUST_CHECK struct error *read_type_words(struct passage_reader *reader, const struct term **result);

// The type that an entity is declared with. It is null for `auto`.
MUST_CHECK struct error *declared_type_of(struct resolver *resolver, struct bound_entity sighting,
                                          const struct term **result);

// arithmetic.c

MUST_CHECK struct error *read_value(struct passage_reader *reader, node_t *result);
MUST_CHECK struct error *evaluate_value(struct resolver *resolver, struct lookup_point from, struct lexeme_range text,
                                        node_t *result);

// Converts a value, and works it out if it is constant. With a null type, it keeps its own.
MUST_CHECK struct error *convert_value(struct resolver *resolver, const struct term *type, node_t *value);

// constants.c

MUST_CHECK struct error *value_of_constant(struct resolver *resolver, struct bound_entity sighting, node_t *result);
MUST_CHECK struct error *value_of_enumerator(struct resolver *resolver, struct bound_entity sighting, node_t *result);
MUST_CHECK struct error *type_of_enumeration(struct resolver *resolver, struct bound_entity sighting,
                                             const struct type **type);

// An enumeration may be declared before it is defined. Gives the entity itself if there is no better.
const struct entity *definition_of_enumeration(struct resolver *resolver, const struct entity *enumeration);

// functions.c

MUST_CHECK struct error *call_constexpr(struct resolver *resolver, const struct term *function,
                                        struct term_list arguments, node_t *result);

// instances.c

// Starts at the <, and gives the template its arguments. For an alias or a variable, the result is what that stands
// for.
MUST_CHECK struct error *read_instance(struct passage_reader *reader, const struct term *template,
                                       const struct term **result);

// Converts a value to its parameter's type. The result is unknown if that cannot be read.
const struct term *fit_argument(struct resolver *resolver, struct bound_entity parameter, const struct term *argument);

// Leaves the argument alone if it fails.
MUST_CHECK struct error *default_argument(struct resolver *resolver, struct bound_entity parameter,
                                          const struct term **argument);

// Binds a head's parameters to the arguments, which it converts and adds the defaults to.
MUST_CHECK struct error *bind_arguments(struct resolver *resolver, struct bound_entity template,
                                        struct term_list *arguments, const struct term_binding **bindings);

// Fills in a class's `body`.
MUST_CHECK struct error *open_class(struct resolver *resolver, const struct term *type);

// specializations.c

// The template that a specialization belongs to.
MUST_CHECK struct error *find_primary(struct resolver *resolver, const struct entity *specialization,
                                      const struct term_binding *bindings, struct bound_entity *primary);

// Binds the parameters of a head to whatever the pattern needs them to be. Those that it cannot tell stay unbound.
enum likeness deduce(struct resolver *resolver, const struct entity *head, struct lexeme_range pattern,
                     struct term_list arguments, const struct term_binding **bindings);

// Gives the specialization that an instance is made from, or a null entity if it is made from the primary template.
MUST_CHECK struct error *choose_specialization(struct resolver *resolver, const struct term *instance,
                                               struct bound_entity *chosen);

// Fails if a member of a class template has a definition of its own for some instance.
MUST_CHECK struct error *check_member_is_general(struct resolver *resolver, const struct entity *member);

// viewpoints.c

// The viewpoint of the site's line, with its templates' parameters bound as the routine's name says. The name is the
// one that is about to be looked up, or null.
MUST_CHECK struct error *viewpoint_at_site(struct resolver *resolver, const struct lexeme *name,
                                           struct lookup_point *from);

// Reads a type or a value as the demangler spells it. The result may be of the kind TERM_UNKNOWN.
const struct term *demangled_term(struct resolver *resolver, const char *text);

// Splits text into lexemes in the arena, and pairs their brackets.
struct lexeme_range lexemes_of_text(struct resolver *resolver, const char *text);
