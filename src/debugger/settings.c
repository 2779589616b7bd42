// Keeps the session's settings, and hands them to the formatter and to gdb.
#include "debugger/settings.h"

#include <limits.h>

#include "debugger/host/requests.h"
#include "debugger/state.h"
#include "debugger/surroundings.h"
#include "eval/format.h"

struct print_settings *debugger_print_settings(struct debugger *debugger)
{
    return &debugger->settings.print;
}

struct format debugger_format(const struct debugger *debugger, struct format format, bool may_take_lines)
{
    const struct print_settings *settings = &debugger->settings.print;
    format.is_pretty = settings->is_pretty && may_take_lines;
    format.most_elements = settings->most_elements;
    format.least_repeats = settings->repeat_threshold;
    if (format.least_repeats && format.least_repeats != UINT_MAX)
        format.least_repeats++;
    return format;
}

static void forget_subject(struct session_settings *settings, const char *subject)
{
    for (size_t i = 0; i < settings->for_gdb.count; i++) {
        struct gdb_setting *setting = &settings->for_gdb.items[i];
        if (setting->subject_length == strlen(subject) && starts_with(setting->command, subject)) {
            free(setting->command);
            VEC_REMOVE(settings->for_gdb, i);
            return;
        }
    }
}

struct error *debugger_keep_for_gdb(struct debugger *debugger, const char *subject, const char *value)
{
    AUTO_TEXT struct text command = {0};
    text_format(&command, "%s %s", subject, value);
    if (debugger->host.gdb)
        TRY(host_ask_console(debugger, (struct host_request){0}, text_string(&command), NULL));

    forget_subject(&debugger->settings, subject);
    VEC_PUSH(debugger->settings.for_gdb, {text_take(&command), strlen(subject)});
    return NULL;
}

void settings_give_to_gdb(struct debugger *debugger)
{
    AUTO_ARENA struct arena arena = {0};
    VEC_EACH(setting, debugger->settings.for_gdb) {
        struct error *error =
            host_ask(debugger, NULL, "-interpreter-exec console %s", mi_quote(&arena, setting->command));
        if (error)
            notify(debugger, "gdb does not take `%s`. %s", setting->command, error->message);
        error_free(error);
    }
}

void settings_release(struct session_settings *settings)
{
    VEC_EACH(setting, settings->for_gdb)
        free(setting->command);
    VEC_FREE(settings->for_gdb);
    surroundings_destroy(settings->surroundings);
}
