// `natvis`, which loads and unloads the files that describe the user's own types, and `info natvis`.
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/natvis_files.h"
#include "commands/state.h"
#include "eval/natvis/files.h"

// One faulty file does not keep the others from being read again.
static struct error *reload(const struct sink *out)
{
    AUTO_ARENA struct arena arena = {0};
    VEC(const char *) paths = {0};
    VEC_EACH(file, *natvis_user_files())
        VEC_PUSH(paths, arena_format(&arena, "%s", file->path));

    struct error *first_error = NULL;
    VEC_EACH(path, paths) {
        struct error *error = load_natvis_file(out, *path);
        if (first_error)
            error_free(error);
        else
            first_error = error;
    }
    VEC_FREE(paths);
    return first_error;
}

static struct error *natvis(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    if (string_equal(argument, "reload"))
        return reload(interpreter->out);
    if (string_equal(argument, "unload"))
        return natvis_unload(NULL);

    bool loads = take_word(&argument, "load");
    if ((!loads && !take_word(&argument, "unload")) || !*argument)
        return error_new("Write `natvis load FILE`, `natvis reload` or `natvis unload [FILE]`.");

    const char *path;
    TRY(take_last_path(argument, &arena, &path));
    return loads ? load_natvis_file(interpreter->out, path) : natvis_unload(path);
}

static struct error *list_files(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!natvis_user_files()->count)
        sink_print(interpreter->out, "No Natvis file is loaded. `natvis load FILE` loads one.\n");

    VEC_EACH(file, *natvis_user_files())
        sink_print(interpreter->out, "%s: %zu %s\n", file->path, file->type_count,
                   file->type_count == 1 ? "type" : "types");
    return NULL;
}

const struct command natvis_commands[] = {
    {"natvis", .run = natvis, .gives_way = true, .syntax = "load FILE|reload|unload [FILE]",
     .help = "Load, read again or unload a Natvis file, which says how to show your types."},
    {0},
};

const struct command natvis_info_commands[] = {
    {"natvis", .run = list_files, .gives_way = true, .help = "The Natvis files that are loaded."},
    {0},
};
