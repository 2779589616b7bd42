// The order of the commands in `help` and in completions.
#include "commands/builtin/tables.h"

const struct command_table command_tables[] = {
    {breakpoint_commands, .heading = "Breakpoints"},
    {breakpoint_change_commands},
    {save_commands},

    {motion_commands, .heading = "Running"},
    {program_start_commands},
    {skip_commands},

    {reverse_commands, .heading = "Going back"},
    {goto_commands},
    {why_commands},
    {rerun_commands},

    {print_commands, .heading = "Values"},
    {examine_commands},
    {find_commands},
    {memory_file_commands},
    {view_commands},
    {compare_commands},
    {display_commands},
    {type_commands},
    {natvis_commands},
    {macro_commands},

    {stack_commands, .heading = "Frames and code"},
    {list_commands},
    {directory_commands},
    {disassemble_commands},
    {info_commands},

    {focus_commands, .heading = "Threads"},
    {host_thread_commands},
    {lane_commands},
    {freeze_commands},

    {setting_commands, .heading = "The session"},
    {session_commands},
    {shell_commands},

    {scripting_commands, .heading = "Scripts"},

    {0},
};

const struct command_table info_tables[] = {
    {variable_info_commands},
    {breakpoint_info_commands},
    {host_thread_info_commands},
    {check_info_commands},
    {display_info_commands},
    {history_info_commands},
    {grid_info_commands},
    {dump_info_commands},
    {stack_info_commands},
    {symbol_info_commands},
    {listing_info_commands},
    {skip_info_commands},
    {access_info_commands},
    {pipeline_info_commands},
    {tensor_memory_info_commands},
    {natvis_info_commands},
    {macro_info_commands},
    {launch_info_commands},
    {0},
};
