// Prints the supported PTX instructions and CUDA calls as Markdown tables, with a row for each group.
#include "cli/supported.h"

#include <dlfcn.h>

#include "base/map.h"
#include "cli/terminal.h"
#include "device/device.h"
#include "engine/loading.h"

// Calls `visit` for each name, a group at a time. A name may come more than once.
typedef void name_lister(void (*visit)(void *context, const char *group, const char *name), void *context);

struct supported_row {
    const char *group; // Null before the first row.
    struct name_map names_seen;
};

static void start_row(struct supported_row *row, const char *group)
{
    if (row->group)
        puts(" |");
    printf("| %s |", group);

    row->group = group;
    name_map_release(&row->names_seen);
}

static void print_name(void *context, const char *group, const char *name)
{
    struct supported_row *row = context;
    if (!row->group || !string_equal(row->group, group))
        start_row(row, group);
    if (name_map_find(&row->names_seen, name))
        return;

    printf(" `%s`", name);
    name_map_put(&row->names_seen, name, strlen(name), row); // Any value but null will do.
}

static void print_table(const char *title, name_lister *list_names)
{
    printf("\n## %s\n\n| Group | Names |\n|---|---|\n", title);

    struct supported_row row = {0};
    list_names(print_name, &row);
    puts(" |");
    name_map_release(&row.names_seen);
}

// Only the shim knows which calls it serves, so it is loaded and asked.
static struct error *find_call_lister(name_lister **list_calls)
{
    AUTO_TEXT struct text path = {0};
    TRY(device_find_shim(&path));

    void *shim = dlopen(text_string(&path), RTLD_LAZY);
    if (!shim)
        return error_new("%s", dlerror());
    *list_calls = (name_lister *)dlsym(shim, "warpstep_list_calls");
    return *list_calls ? NULL : error_new("%s", dlerror());
}

int list_supported(void)
{
    name_lister *list_calls = NULL;
    struct error *error = find_call_lister(&list_calls);
    if (error) {
        complain(error);
        return EXIT_TROUBLE;
    }

    puts("# What the virtual GPU supports\n"
         "\n"
         "This page is the output of `warpstep --supported`. Any other instruction, modifier or call stops the program "
         "by\n"
         "name when it is reached. [Limits](limits.md) has the forms of these that are refused.");
    print_table("PTX instructions", engine_list_instructions);
    print_table("CUDA calls", list_calls);
    return EXIT_SUCCESS;
}
