// The tables of commands. Each is defined at the end of the file in this folder that has its commands' functions.
#pragma once

#include "commands/command.h"

// Every table, in the order of `help`.
extern const struct command_table command_tables[];
// The same for the words that can follow `info`.
extern const struct command_table info_tables[];

extern const struct command breakpoint_change_commands[];
extern const struct command access_info_commands[];
extern const struct command breakpoint_commands[];
extern const struct command breakpoint_info_commands[];
extern const struct command check_info_commands[];
extern const struct command directory_commands[];
extern const struct command disassemble_commands[];
extern const struct command display_commands[];
extern const struct command display_info_commands[];
extern const struct command dump_info_commands[];
extern const struct command examine_commands[];
extern const struct command find_commands[];
extern const struct command focus_commands[];
extern const struct command freeze_commands[];
extern const struct command grid_info_commands[];
extern const struct command history_info_commands[];
extern const struct command host_thread_commands[];
extern const struct command host_thread_info_commands[];
extern const struct command info_commands[];
extern const struct command lane_commands[];
extern const struct command list_commands[];
extern const struct command listing_info_commands[];
extern const struct command macro_commands[];
extern const struct command macro_info_commands[];
extern const struct command launch_info_commands[];
extern const struct command memory_file_commands[];
extern const struct command motion_commands[];
extern const struct command natvis_commands[];
extern const struct command natvis_info_commands[];
extern const struct command pipeline_info_commands[];
extern const struct command print_commands[];
extern const struct command program_start_commands[];
extern const struct command reverse_commands[];
extern const struct command goto_commands[];
extern const struct command why_commands[];
extern const struct command rerun_commands[];
extern const struct command save_commands[];
extern const struct command scripting_commands[];
extern const struct command session_commands[];
extern const struct command setting_commands[];
extern const struct command shell_commands[];
extern const struct command skip_commands[];
extern const struct command skip_info_commands[];
extern const struct command stack_commands[];
extern const struct command stack_info_commands[];
extern const struct command symbol_info_commands[];
extern const struct command tensor_memory_info_commands[];
extern const struct command type_commands[];
extern const struct command variable_info_commands[];
extern const struct command view_commands[];
extern const struct command compare_commands[];
