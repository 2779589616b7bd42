// Fills in the placeholders in the name of a report or a log.
#include "cli/report_paths.h"

#include <unistd.h>

#include "base/text.h"
#include "device/device.h"

static int own_rank(void)
{
    AUTO_FREE char *names = copy_string(RANK_VARIABLES);
    for (char *rest = names; rest;) {
        const char *value = getenv(strsep(&rest, "|"));
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return 0;
}

// Adds what the start of a pattern stands for, and gives the rest of the pattern.
static const char *expand_start(const char *pattern, struct checked_process process, struct text *path)
{
    const char *brace = strchr(pattern, '}');
    if (starts_with(pattern, "%q{") && brace) {
        const char *name_start = pattern + strlen("%q{");
        AUTO_FREE char *name = strndup(name_start, (size_t)(brace - name_start));
        const char *value = getenv(name);
        text_add(path, value ? value : "");
        return brace + 1;
    }

    if (starts_with(pattern, "%p")) {
        text_format(path, "%d", process.pid ? process.pid : getpid());
        return pattern + 2;
    }
    if (starts_with(pattern, "%r")) {
        bool has_rank = process.pid && process.rank >= 0;
        text_format(path, "%d", has_rank ? process.rank : own_rank());
        return pattern + 2;
    }
    if (starts_with(pattern, "%%")) {
        text_add(path, "%");
        return pattern + 2;
    }

    text_append(path, pattern, 1);
    return pattern + 1;
}

char *report_path(const char *pattern, struct checked_process process)
{
    struct text path = {0};
    while (*pattern)
        pattern = expand_start(pattern, process, &path);
    return text_take(&path);
}

bool report_path_names_process(const char *pattern)
{
    if (!pattern)
        return false;

    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (at[1] == 'p' || at[1] == 'r')
            return true;
    return false;
}
