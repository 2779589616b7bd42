// `dump`, `append` and `restore`, which copy memory to a file and back. Formats other than raw bytes are left to gdb.
#include <sys/stat.h>

#include "base/limits.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/files.h"
#include "commands/gdb.h"
#include "commands/npy.h"
#include "commands/state.h"
#include "debugger/dumps.h"
#include "debugger/memory.h"
#include "debugger/session.h"

enum { CHUNK_BYTES = 1 << 20 };

// Reads an address, or a number, that has no spaces outside its brackets. If there is none, `number` stays as it is.
static struct error *take_number(struct debugger *debugger, const char **text, uint64_t *number)
{
    if (!**text)
        return NULL;

    AUTO_ARENA struct arena arena = {0};
    const struct type *unwanted;
    return debugger_point(debugger, take_until(text, " \t", &arena), &arena, number, &unwanted);
}

// With a null file, this only checks that all of the memory can be read.
static struct error *copy_memory(struct interpreter *interpreter, uint64_t start, uint64_t end, FILE *file)
{
    AUTO_FREE uint8_t *bytes = allocate(CHUNK_BYTES);
    unsigned interruptions = debugger_interruptions(interpreter->debugger);
    for (uint64_t at = start; at < end;) {
        TRY(check_interrupt(interpreter, interruptions));
        size_t got = debugger_read_memory(interpreter->debugger, at, bytes, MIN(CHUNK_BYTES, end - at));
        if (!got)
            return unreadable_memory(at);

        // A failure to write is reported when the file is closed.
        if (file && fwrite(bytes, 1, got, file) != got)
            break;
        at += got;
    }
    return NULL;
}

// Both of these open the file last, so that a mistake in the command leaves it as it was.

static struct error *dump_memory(struct interpreter *interpreter, const char *path, const char *mode, const char *range)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *unwanted;
    uint64_t start = 0;
    uint64_t end;
    TRY(take_number(interpreter->debugger, &range, &start));
    if (!*range)
        return error_new("Give the addresses of the start and the end, as in `dump memory a.bin p p+64`.");
    TRY(debugger_point(interpreter->debugger, range, &arena, &end, &unwanted));
    if (end <= start)
        return error_new("The end must be an address after the start, as in `dump memory a.bin p p+64`.");
    TRY(copy_memory(interpreter, start, end, NULL));

    FILE *file;
    TRY(file_open(path, mode, &file));
    report_error(interpreter, copy_memory(interpreter, start, end, file));
    return file_finish(file, path);
}

static struct error *dump_value(struct interpreter *interpreter, const char *path, const char *mode, const char *text)
{
    if (!*text)
        return error_new("Say which value to write, as in `dump value a.bin *p@16`.");
    AUTO_ARENA struct arena arena = {0};
    struct bytes value;
    TRY(debugger_value_bytes(interpreter->debugger, text, &arena, &value));

    FILE *file;
    TRY(file_open(path, mode, &file));
    fwrite(value.data, 1, value.size, file);
    return file_finish(file, path);
}

static struct error *dump(struct interpreter *interpreter, const char *argument, int appends)
{
    TRY(debugger_need_run_or_dump(interpreter->debugger));
    if (take_word(&argument, "npy"))
        return appends ? error_new("A NumPy file holds one array. Use `dump npy`.") : dump_npy(interpreter, argument);

    take_abbreviation(&argument, "binary");
    bool is_memory = take_abbreviation(&argument, "memory");
    if (!is_memory && !take_abbreviation(&argument, "value"))
        return error_of_kind(ERROR_UNKNOWN_ARGUMENT, "Write `memory FILE START END` or `value FILE EXPRESSION`.");

    AUTO_ARENA struct arena arena = {0};
    const char *path;
    TRY(take_path(&argument, &arena, &path));
    const char *mode = appends ? "ae" : "we";
    if (is_memory)
        return dump_memory(interpreter, path, mode, argument);
    return dump_value(interpreter, path, mode, argument);
}

// The file's bytes from `first` up to `end` go to `base` plus their offset.
struct restoration {
    const char *path;
    uint64_t base, first, end;
};

static struct error *cannot_read(const char *path)
{
    return error_new("Cannot read %s: %s.", path, describe_errno(errno));
}

// An end of zero stands for the file's own.
static struct error *measure_part(FILE *file, struct restoration *part)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return cannot_read(part->path);

    uint64_t size = (uint64_t)status.st_size;
    if (!part->end || part->end > size)
        part->end = size;
    if (part->first >= part->end)
        return error_new("%s has no bytes from offset %lu to %lu.", part->path, part->first, part->end);
    return NULL;
}

// Nothing is written unless all of it fits.
static struct error *restore_from(struct interpreter *interpreter, FILE *file, struct restoration part)
{
    TRY(measure_part(file, &part));
    uint64_t start = part.base + part.first;
    size_t size = part.end - part.first;
    if (start + size < start)
        return unreadable_memory(start);
    TRY(copy_memory(interpreter, start, start + size, NULL));

    AUTO_FREE uint8_t *bytes = allocate(size);
    if (fseek(file, (long)part.first, SEEK_SET) != 0 || fread(bytes, 1, size, file) != size)
        return cannot_read(part.path);
    TRY(debugger_write_memory(interpreter->debugger, start, bytes, size));

    sink_print(interpreter->out, "Restoring binary file %s into memory (0x%lx to 0x%lx)\n", part.path, start,
               start + size);
    return NULL;
}

static struct error *restore(struct interpreter *interpreter, const char *argument, int variant)
{
    struct debugger *debugger = interpreter->debugger;
    AUTO_ARENA struct arena arena = {0};
    struct restoration part = {0};
    TRY(debugger_need_run(debugger));
    TRY(take_path(&argument, &arena, &part.path));
    if (!take_word(&argument, "binary"))
        return error_of_kind(ERROR_UNKNOWN_ARGUMENT, "Write `restore FILE binary ADDRESS`.");

    TRY(take_number(debugger, &argument, &part.base));
    TRY(take_number(debugger, &argument, &part.first));
    TRY(take_number(debugger, &argument, &part.end));
    if (debugger_is_host_memory(debugger, part.base + part.first))
        return pass_to_gdb(interpreter, "restore %s binary 0x%lx %lu %.0lu", part.path, part.base, part.first,
                           part.end);

    FILE *file;
    TRY(file_open(part.path, "re", &file));
    struct error *error = restore_from(interpreter, file, part);
    fclose(file);
    return error;
}

const struct command memory_file_commands[] = {
    {"dump", .run = dump, .variant = false, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "[binary] memory FILE START END | [binary] value FILE EXPRESSION | npy FILE EXPRESSION [ROWS COLUMNS]",
     .help = "Write the bytes of some memory, or of a value, to a file.\n"
             "npy writes an array or a tensor for NumPy's load."},
    {"append", .run = dump, .variant = true, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "[binary] memory FILE START END | [binary] value FILE EXPRESSION",
     .help = "As dump, but add to the end of the file."},
    {"restore", .run = restore, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "FILE binary ADDRESS [START [END]]",
     .help = "Copy a file into memory.\n"
             "START and END are offsets in the file. Each byte goes to ADDRESS plus its offset."},
    {0},
};
