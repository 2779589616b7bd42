// Places in the code, as a user names them: FILE:LINE, LINE, +OFFSET, FUNCTION, FILE:FUNCTION or *ADDRESS. An empty
// name is the selected frame's line. A place stands for any number of *sites*, which are instructions of device code:
// a template or an inlined function has one for each of its instances.
#pragma once

#include "symbols/scope.h"

struct debugger;

// It has an address, or a function (and perhaps a file), or a file and a line.
struct place_name {
    char *file;
    char *function;
    unsigned line;
    uint64_t address;
};

struct site {
    struct scope scope;
    struct source_position position;
};

typedef VEC(struct site) site_list;

// For listing source: says where a place is, whether or not it has code.
MUST_CHECK struct error *debugger_locate(struct debugger *debugger, const char *place, struct source_position *result);

// The rest is for debugger/ itself.

MUST_CHECK struct error *place_parse(struct debugger *debugger, const char *text, struct place_name *place);
void place_release(struct place_name *place);
// Appends the place's sites in the library's units from `first_unit` on.
void place_find(struct debugger *debugger, const struct place_name *place, size_t first_unit, site_list *sites);
// Parses a place and fills the empty list with its sites. Having none is an error.
MUST_CHECK struct error *place_resolve(struct debugger *debugger, const char *text, site_list *sites);
