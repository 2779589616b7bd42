// The settings that say how values are shown, and those that gdb is given each time that it is attached.
#pragma once

#include "base/error.h"

struct debugger;
struct format;
struct surroundings;

// For the two numbers, zero stands for gdb's default, and UINT_MAX for no limit.
struct print_settings {
    bool is_pretty;
    unsigned most_elements;
    unsigned repeat_threshold; // A longer run of equal elements is shown once.
};

// A command such as "set print pretty on". Its subject, here "set print pretty", is the start of it.
struct gdb_setting {
    char *command;
    size_t subject_length;
};

struct session_settings {
    struct print_settings print;
    VEC(struct gdb_setting) for_gdb;
    struct surroundings *surroundings; // Null until it is first needed.
};

struct print_settings *debugger_print_settings(struct debugger *debugger);
// The format with the user's limits. It is pretty only if the user wants that and the value may take several lines.
struct format debugger_format(const struct debugger *debugger, struct format format, bool may_take_lines);

// Gives gdb the command "SUBJECT VALUE", now if it is attached, and in every later run. It takes the place of the last
// one with that subject.
MUST_CHECK struct error *debugger_keep_for_gdb(struct debugger *debugger, const char *subject, const char *value);

// The rest is for debugger/ itself.

void settings_give_to_gdb(struct debugger *debugger);
void settings_release(struct session_settings *settings);
