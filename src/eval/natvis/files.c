// Loads and unloads Natvis files.
#include "eval/natvis/files.h"

#include <sys/stat.h>

#include "base/assert.h"
#include "base/limits.h"
#include "eval/natvis/schema.h"

// The build makes this table from the files in builtin/.
static const struct {
    const char *name, *text;
} builtin_texts[] = {
#include "eval/natvis/builtin.inc"
};

static natvis_file_list user_files, builtin_files;
static unsigned edition;

static struct error *read_document(struct natvis_file *file, const char *name, const char *bytes, size_t size,
                                   struct text *warnings)
{
    TRY(xml_parse(name, bytes, size, &file->arena, &file->root));
    TRY(natvis_check_schema(file->root, warnings));

    XML_EACH(type, file->root, "Type")
        file->type_count++;
    return NULL;
}

static struct error *read_bytes(const char *path, struct text *bytes)
{
    struct stat status;
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > LARGEST_XML))
        return error_new("Cannot read %s: a Natvis file is a plain file of up to %d MiB.", path, LARGEST_XML >> 20);

    FILE *stream = fopen(path, "rb");
    if (!stream)
        return error_new("Cannot read %s: %s.", path, describe_errno(errno));
    text_add_stream(bytes, stream);
    fclose(stream);
    return NULL;
}

// Gives how many files it has forgotten.
static size_t forget(const char *path)
{
    size_t old_count = user_files.count;
    for (size_t i = old_count; i-- > 0;) {
        if (path && !string_equal(user_files.items[i].path, path))
            continue;
        arena_release(&user_files.items[i].arena);
        VEC_REMOVE(user_files, i);
    }

    edition++;
    return old_count - user_files.count;
}

struct error *natvis_load(const char *path, struct text *warnings)
{
    AUTO_TEXT struct text bytes = {0};
    TRY(read_bytes(path, &bytes));

    struct natvis_file file = {0};
    struct error *error = read_document(&file, path, text_string(&bytes), bytes.length, warnings);
    if (error) {
        arena_release(&file.arena);
        return error;
    }

    AUTO_FREE char *real_path = realpath(path, NULL);
    file.path = arena_format(&file.arena, "%s", real_path ? real_path : path);
    forget(file.path);
    VEC_PUSH(user_files, file);
    return NULL;
}

struct error *natvis_unload(const char *path)
{
    AUTO_FREE char *real_path = path ? realpath(path, NULL) : NULL;
    if (!forget(real_path ? real_path : path) && path)
        return error_new("%s is not loaded. `info natvis` lists the files that are.", path);
    return NULL;
}

const natvis_file_list *natvis_user_files(void)
{
    return &user_files;
}

const natvis_file_list *natvis_builtin_files(void)
{
    for (size_t i = builtin_files.count; i < COUNT_OF(builtin_texts); i++) {
        AUTO_TEXT struct text warnings = {0};
        struct natvis_file file = {.path = builtin_texts[i].name};
        const char *text = builtin_texts[i].text;

        struct error *error = read_document(&file, file.path, text, strlen(text), &warnings);
        ASSERT(!error && !warnings.length);
        VEC_PUSH(builtin_files, file);
    }
    return &builtin_files;
}

unsigned natvis_edition(void)
{
    return edition;
}
