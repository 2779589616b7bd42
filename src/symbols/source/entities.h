// The declarations of a translation unit, as a tree of scopes. An *entity* is a declaration, a scope or both.
//
// Only the shape of the text is read. What an entity's type or value is stays a range of lexemes, which is worked out
// when it is asked for. A function's body is read only when something inside it is.
#pragma once

#include "base/map.h"
#include "symbols/source/lexemes.h"

enum entity_kind {
    ENTITY_NAMESPACE,
    ENTITY_CLASS,
    ENTITY_ENUM,
    ENTITY_FUNCTION, // Or a lambda, which has no name.
    ENTITY_BLOCK,
    ENTITY_HEAD, // "template <...>". Its children are the parameters, and then what it declares.

    ENTITY_VARIABLE,
    ENTITY_CONSTANT, // A variable that is const, is no field, parameter or pointer, and has an initializer.
    ENTITY_ENUMERATOR,
    ENTITY_ALIAS,     // A typedef, or "using NAME = TYPE".
    ENTITY_IMPORT,    // "using SCOPE::NAME", or "namespace NAME = OTHER".
    ENTITY_DIRECTIVE, // "using namespace OTHER".
    ENTITY_TYPE_PARAMETER,
    ENTITY_VALUE_PARAMETER,
};

struct entity {
    enum entity_kind kind;
    const struct lexeme *name;  // Null if it has none.
    struct lexeme_range extent; // All its text. That of a variable ends with its declarator and initializer.

    struct entity *parent; // Null for the global namespace.
    struct entity *first_child, *last_child, *next_sibling;
    struct entity *original;       // For a namespace, its first opening, which holds the names of all.
    struct entity *directives;     // The latest of the scope's using-directives, with its inline namespaces.
    struct entity *next_directive; // The one before.

    struct lexeme_range type;       // The specifiers. For a class, the bases, and for an enum, the underlying type.
    struct lexeme_range pointers;   // The * and & before the name.
    struct lexeme_range dimensions; // The [N] after it.
    struct lexeme_range qualifier;  // The "A<T>::" of a member that is defined outside its class.
    struct lexeme_range pattern;    // A specialization's arguments, without the angle brackets.
    struct lexeme_range parameters; // A function's, without the parentheses.
    struct lexeme_range value;      // The initializer, the default, what an alias stands for, or a function's body.

    bool is_defined; // A class, an enum or a function that has its body here.
    bool is_specialization, is_constexpr, is_pack, is_scoped;
    bool is_unlisted;                  // A constructor or a friend, which a search of the class does not find.
    bool is_parameter;                 // Of a function.
    bool is_read;                      // A function's parameters and body have been made into its children.
    const struct lexeme *first_action; // A function's first statement that declares nothing.
};

// The entities that one scope has under one name, latest first.
struct namesake {
    const struct namesake *next;
    struct entity *entity;
};

struct entity_index {
    struct arena *arena;
    struct entity *global;
    struct number_map names; // By a hash of the scope and the name.
    bool is_too_deep;        // Some scopes were passed over.
};

// The lexemes must outlive the index.
void entity_index_build(struct entity_index *index, struct lexeme_range lexemes, struct arena *arena);
void entity_index_release(struct entity_index *index);

const struct namesake *entities_named(const struct entity_index *index, const struct entity *scope,
                                      const struct lexeme *name);

// Every specialization of this name in any scope, whether of a class, a variable or a member.
const struct namesake *specializations_named(const struct entity_index *index, const struct lexeme *name);

void read_function(struct entity_index *index, struct entity *function);

// The innermost scope that a lexeme of the unit lies in.
struct entity *scope_around(struct entity_index *index, const struct lexeme *lexeme);

// The scope that an entity is a member of, which is not its template's head.
struct entity *entity_owner(const struct entity *entity);

// Null unless the entity is a template.
const struct entity *entity_head(const struct entity *entity);

static inline bool is_template_parameter(const struct entity *entity)
{
    return entity && (entity->kind == ENTITY_TYPE_PARAMETER || entity->kind == ENTITY_VALUE_PARAMETER);
}
