// Small parsers that several commands use on their arguments.
#pragma once

#include "base/error.h"

struct interpreter;

// Reads a text that is one decimal number. An empty text gives `fallback`.
MUST_CHECK struct error *parse_count_argument(const char *text, unsigned long fallback, unsigned long *count);

// The same, but the text may be an expression that uses a convenience variable.
MUST_CHECK struct error *evaluate_count_argument(struct interpreter *interpreter, const char *text,
                                                 unsigned long fallback, unsigned long *count);
// Reads "on" or "off" in any of gdb's spellings. An empty text is "on".
MUST_CHECK struct error *parse_switch_argument(const char *text, bool *is_on);

// Gives a copy without spaces at either end.
const char *trim_spaces(const char *text, struct arena *arena);

// Whether a text is made of decimal digits, and is not empty.
bool is_all_digits(const char *text);

// Whether the whole of a text is one of a list of words, such as "on|off".
bool is_one_of(const char *text, const char *words);

// If the text starts with this word, as command_word_length measures one, moves past it and the spaces after it.
bool take_word(const char **text, const char *word);

// If the text up to its first space is one of a list of switches, such as "-l|-location", moves past it likewise.
bool take_switch(const char **text, const char *switches);

// Moves past the text up to the first of `enders` that is in no brackets or quotes, and past that and any spaces too.
const char *take_until(const char **text, const char *enders, struct arena *arena);

// How far a word goes before one of `enders` that is neither in quotes nor after a backslash.
size_t quoted_word_length(const char *text, const char *enders);

// Moves past a file's name, which may be in quotes and may start with "~/".
MUST_CHECK struct error *take_path(const char **text, struct arena *arena, const char **path);
// The same for a name that is all the rest of a line, and so may have spaces without quotes.
MUST_CHECK struct error *take_last_path(const char *text, struct arena *arena, const char **path);

// Whether the text starts with the word or with a start of it. If so, moves past it as take_word does.
bool take_abbreviation(const char **text, const char *word);

// Moves past a format such as "/x". The letter is zero if there is none.
MUST_CHECK struct error *take_format_letter(const char **text, char *letter);

// Makes the changes to convenience variables that an argument such as "/x $i++" has, and leaves the rest of it.
MUST_CHECK struct error *change_variables_in_argument(struct interpreter *interpreter, const char **argument,
                                                      struct arena *arena);
// Turns "block $b thread $t" into "block 2 thread 5". What follows `apply` is another command, and is left as it is.
MUST_CHECK struct error *replace_variables_by_numbers(struct interpreter *interpreter, const char **argument,
                                                      struct arena *arena);
