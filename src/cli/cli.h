// The prompt: what its parts share.
#pragma once

#include <stdio.h>

#include "cli/options.h"
#include "debugger/host.h"

struct display {
    unsigned number;
    char *text;
};

struct cli {
    struct debugger *debugger;
    VEC(char *) arguments; // The program's, ending with null.
    bool quitting, failed, interactive;
    int exit_status;
    unsigned script_depth, kept_hits;
    struct text repeatable; // What an empty line does.
    struct source_position listed_first,
        listed_next; // The file is null if nothing has been listed since the last stop.
    struct name_map sources;
    VEC(struct display) displays;
    unsigned displays_made, launch_breakpoint; // The latter is that of `set cuda break_on_launch`.
    uint64_t next_examined;
    char examine_letter, examine_unit;
    struct arena arena;
};

void cli_release(struct cli *cli);

enum completion { COMPLETE_NOTHING, COMPLETE_PLACE, COMPLETE_EXPRESSION, COMPLETE_COMMAND, COMPLETE_INFO };

struct command {
    const char *name, *aliases; // Aliases are separated by '|'.
    struct error *(*run)(struct cli *cli, const char *argument, int which);
    int which;
    enum completion completion;
    bool repeats;
    const char *syntax, *help;
};

// Each ends with a command that has no name.
extern const struct command breakpoint_commands[], motion_commands[], time_commands[], value_commands[],
    inspection_commands[], thread_commands[], session_commands[], info_commands[];

// commands.c
extern const struct command *const command_tables[];
MUST_CHECK struct error *command_find(const struct command *const *tables, const char *word, size_t length,
                                      const struct command **result);
size_t command_word_length(const char *line);
void cli_execute(struct cli *cli, const char *line);
void cli_execute_file(struct cli *cli, const char *path);
void cli_report(struct cli *cli, struct error *error);
MUST_CHECK struct error *parse_argument_count(const char *text, unsigned long fallback, unsigned long *count);

// breakpoint_commands.c
struct error *info_breakpoints(struct cli *cli, const char *argument, int which);
void print_binding(void *context, const struct breakpoint *breakpoint);
void print_unbound_breakpoints(struct cli *cli);

// motion_commands.c
void set_program_arguments(struct cli *cli, char *const *arguments);
MUST_CHECK struct error *parse_program_arguments(struct cli *cli, const char *text);

// stops.c
void print_stop(struct cli *cli, const struct stop *stop, enum motion motion);

// value_commands.c
struct environment selected_environment(const struct cli *cli);
MUST_CHECK struct error *print_result(struct cli *cli, const struct expression *expression, char letter);
MUST_CHECK struct error *assign(struct cli *cli, const char *text);
struct error *info_displays(struct cli *cli, const char *argument, int which);
void print_displays(struct cli *cli);

// memory_commands.c, heat_map.c and settings.c
struct error *examine_memory(struct cli *cli, const char *argument, int which);
struct error *disassemble(struct cli *cli, const char *argument, int which);
struct error *view_array(struct cli *cli, const char *argument, int which);
struct error *change_setting(struct cli *cli, const char *argument, int which);
struct error *info_history(struct cli *cli, const char *argument, int which);
struct error *info_findings(struct cli *cli, const char *argument, int which);
MUST_CHECK struct error *set_check(struct cli *cli, const char *text);

// host_commands.c
void print_host_frame(struct cli *cli, const struct host_frame *frame);
MUST_CHECK struct error *print_on_host(struct cli *cli, const char *expression, char letter, bool is_quiet);
PRINTF_LIKE(2, 3) MUST_CHECK struct error *pass_to_gdb(struct cli *cli, const char *format, ...);
struct error *switch_host_thread(struct cli *cli, const char *argument, int which);
struct error *info_threads(struct cli *cli, const char *argument, int which);

// thread_listings.c
extern const char *const thread_state_names[];
const char *focus_state_name(const struct focus *focus);
struct error *info_cuda(struct cli *cli, const char *argument, int which);
struct error *print_lanes(struct cli *cli, const char *argument, int which);

// display.c
bool takes_colour(FILE *stream);
enum style { STYLE_PLAIN, STYLE_FUNCTION, STYLE_FILE, STYLE_VARIABLE, STYLE_ALARM, STYLE_QUIET };
// Control characters in the text are shown, not obeyed, since it may come from the program.
PRINTF_LIKE(3, 4) void say(FILE *stream, enum style style, const char *format, ...);
void print_variable(const struct variable *variable, const struct environment *environment, bool brief, FILE *stream);
void print_frame(FILE *stream, const struct stack_frame *frame, const struct environment *environment);
// The selected frame's source line or, without one or if asked, its PTX.
void print_current_line(struct cli *cli, bool with_instruction);
void print_position(FILE *stream, struct source_position position);
void print_coordinates(FILE *stream, struct dim3 block, struct dim3 thread);

// findings.c
void print_finding(FILE *stream, const struct executable *executable, const struct finding *finding);

// sources.c
struct stat;
FILE *open_source(const struct executable *executable, const char *path, struct stat *status);
// Gives how many it printed.
unsigned print_source(struct cli *cli, const char *path, unsigned first, unsigned last);
struct error *list_source(struct cli *cli, const char *argument, int which);

// prompt.c
struct completer {
    const char *word;
    size_t length;
    struct arena arena;
    VEC(const char *) matches;
};

void find_completions(struct cli *cli, const char *line, struct completer *completer);
void run_prompt(struct cli *cli);

// run.c
void print_unsupported(FILE *stream, struct device *device, const struct launch_stop *stop);
void print_statistics(FILE *stream, struct device_statistics statistics);

// run.c, check.c, debug.c and supported.c: each gives warpstep's exit status.
int check_program(struct options *options);
int run_program(const struct options *options);
int debug_program(const struct options *options);
int list_supported(void);
