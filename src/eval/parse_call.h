// The grammar of calls: a function's name, which may have qualifiers and template arguments, and its arguments.
#pragma once

#include "eval/overloads.h"
#include "eval/scanner.h"

struct argument_list {
    node_t items[MOST_ARGUMENTS];
    size_t count;
};

// After the opening bracket, and up to and including `closer`.
MUST_CHECK struct error *parse_arguments(struct expression_parser *parser, const char *closer,
                                         struct argument_list *arguments);

// Takes a name such as `f`, `cute::size<0>`, `A<int>::template get<N>` or `operator[]`. A template argument that is a
// constant is replaced by its number. Gives null, and leaves the parser where it was, unless ( or { follows.
const char *take_callee(struct expression_parser *parser);

// At the bracket after the name. `object` is null unless a member function is meant.
MUST_CHECK struct error *parse_call(struct expression_parser *parser, const char *name, node_t object, node_t *result);

// At a stop, calls are made as they are parsed. For a branch that `test` rules out, this gives the parser an
// environment in which they are not. The caller puts the old one back.
void make_calls_only_if(struct expression_parser *parser, node_t test, bool wanted);
