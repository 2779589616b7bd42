// `warpstep --supported`: the manual's table of what is modelled, from the engine's and the shim's own tables.
#include <dlfcn.h>

#include "cli/cli.h"

struct listing {
    const char *heading;
    struct name_map seen;
};

static void list_item(void *context, const char *heading, const char *name)
{
    struct listing *listing = context;
    if (!listing->heading || !string_equal(listing->heading, heading)) {
        printf("%s| %s |", listing->heading ? " |\n" : "", heading);
        listing->heading = heading;
        name_map_release(&listing->seen);
    }
    if (!name_map_find(&listing->seen, name))
        printf(" `%s`", name);
    name_map_put(&listing->seen, name, strlen(name), listing);
}

typedef void lister_fn(void (*visit)(void *context, const char *heading, const char *name), void *context);

static void list_table(const char *title, lister_fn *lister)
{
    struct listing listing = {0};
    printf("\n## %s\n\n| Group | Names |\n|---|---|\n", title);
    lister(list_item, &listing);
    puts(" |");
    name_map_release(&listing.seen);
}

int list_supported(void)
{
    AUTO_TEXT struct text path = {0};
    struct error *error = device_find_shim(&path);
    void *shim = error ? NULL : dlopen(path.bytes, RTLD_LAZY);
    lister_fn *list_calls = shim ? (lister_fn *)dlsym(shim, "warpstep_list_calls") : NULL;
    if (!list_calls) {
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error ? error->message : dlerror());
        error_free(error);
        return 2;
    }
    puts("# What the virtual GPU supports\n\nThis page is the output of `warpstep --supported`. Any other instruction, "
         "modifier or call stops the program by\n"
         "name when it is reached. [Limits](limits.md) has the forms of these that are refused.");
    list_table("PTX instructions", engine_list_instructions);
    list_table("CUDA calls", list_calls);
    return 0;
}
