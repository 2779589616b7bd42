// What the files that find a unit's entities share. statements.c follows scopes, and declarators.c reads one
// declaration. Each function moves its range past what it has read. Any text gives some tree.
#pragma once

#include "symbols/source/brackets.h"
#include "symbols/source/entities.h"

enum { DEEPEST_READING = 200 };

struct entity_reader {
    struct entity_index *index;
    struct entity *scope;
    unsigned depth;
};

static inline struct entity_reader reader_within(const struct entity_reader *reader, struct entity *scope)
{
    return (struct entity_reader){reader->index, scope, reader->depth + 1};
}

// entities.c

// Makes a child of `parent`, and enters its name.
struct entity *entity_add(struct entity_index *index, struct entity *parent, struct entity prototype);
void entity_enter(struct entity_index *index, const struct entity *scope, struct entity *entity);

// statements.c

// These words begin a statement, even after a macro that could not be expanded.
#define STATEMENT_WORDS \
    "template|namespace|using|for|if|while|switch|do|else|return|static_assert|public|private|protected"

void read_statements(const struct entity_reader *reader, struct lexeme_range text);

// Finds the lambdas in an expression.
void read_expression(const struct entity_reader *reader, struct lexeme_range text);

// declarators.c

// Gives false, and adds nothing, if the text does not begin with a declaration.
bool read_declaration(const struct entity_reader *reader, struct lexeme_range *text);

// Reads one parameter of a function or of a template. It becomes an entity even if it has no name.
void read_parameter(const struct entity_reader *reader, struct lexeme_range text, enum entity_kind kind);

// classes.c

// Starts at `struct`, `class`, `union` or `enum`. Gives false, and stays there, if it only refers to the type.
bool read_type_definition(const struct entity_reader *reader, struct lexeme_range *text, struct entity **defined);
