// Finds warpstep's children through /proc, and ends them.
#include "dap/descendants.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

// Only a child can be waited for. This leaves it unreaped, so its number cannot pass to another process meanwhile.
static bool is_child(pid_t process)
{
    return waitid(P_PID, (id_t)process, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool end_child(pid_t child)
{
    if (kill(child, SIGKILL) != 0)
        return false;

    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return true;
}

// Gives whether it ended any.
static bool end_present_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;

    bool ended_any = false;
    for (struct dirent *entry = readdir(processes); entry; entry = readdir(processes)) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && is_child(process) && end_child(process))
            ended_any = true;
    }

    closedir(processes);
    return ended_any;
}

void end_all_children(void)
{
    // Each round makes the children of those that it ends into warpstep's own.
    while (end_present_children())
        continue;
}
