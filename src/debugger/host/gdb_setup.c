// Checks gdb's version, and gives it warpstep's settings.
#include "debugger/host/gdb_setup.h"

#include <ctype.h>

#include "debugger/host/gdb_spawn.h"

// An older one cannot be kept from calling the program's functions.
enum { OLDEST_GDB = 9 };

static struct error *ask(struct gdb *gdb, const char *command, struct text *console)
{
    TRY(gdb_send(gdb, command));
    return gdb_take_answer(gdb, GDB_MUST_FINISH, NULL, console);
}

// The first line is such as "GNU gdb (Debian 13.1-3) 13.1" or "GNU gdb (GDB) Fedora Linux 14.2-1.fc39". Gives zero if
// it is not.
static unsigned long major_version(const char *banner)
{
    const char *end = banner + strcspn(banner, "\n");
    const char *word = memrchr(banner, ' ', (size_t)(end - banner));
    if (!strstr(banner, "GNU gdb") || !word || !isdigit((unsigned char)word[1]))
        return 0;
    return strtoul(word + 1, NULL, 10);
}

static struct error *check_version(struct gdb *gdb)
{
    AUTO_TEXT struct text banner = {0};
    TRY(ask(gdb, "-gdb-version", &banner));

    unsigned long version = major_version(text_string(&banner));
    if (version && version < OLDEST_GDB)
        return error_new("%s is version %lu, and warpstep needs gdb %d or later. Name one in WARPSTEP_GDB.", gdb_path(),
                         version, OLDEST_GDB);
    return NULL;
}

struct error *gdb_set_up(struct gdb *gdb)
{
    static const char *const settings[] = {
        "-gdb-set confirm off",
        "-gdb-set pagination off",
        "-gdb-set width 0",
        "-gdb-set height 0",
        "-gdb-set style enabled off",
        "-gdb-set style emoji off",
        "-gdb-set may-call-functions off",
        "-gdb-set unwindonsignal on",
        "-gdb-set unwind-on-signal on",
        "-gdb-set print symbol on",
        "-gdb-set print inferior-events off",
        "-enable-pretty-printing",
        // warpstep pauses the program with SIGSTOP, since Ctrl-C is not for the program.
        "-interpreter-exec console \"handle SIGSTOP stop nopass\"",
        "-interpreter-exec console \"handle SIGTSTP SIGCONT nostop noprint nopass\"",
    };

    // A setting that this version of gdb lacks is passed over.
    TRY(check_version(gdb));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        error_free(ask(gdb, settings[i], NULL));
    return NULL;
}
