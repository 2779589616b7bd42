// Gives a breakpoint a log, and prints its lines.
#include "debugger/breakpoints/logs.h"

#include <ctype.h>

#include "debugger/breakpoints/log_format.h"
#include "debugger/host/expressions.h"
#include "debugger/host/threads.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/convenience.h"
#include "eval/format.h"
#include "eval/presentation.h"

struct breakpoint_log {
    struct arena arena;
    log_part_list parts;
    uint64_t next_time; // It has printed for every earlier time of the launch.
};

void log_destroy(struct breakpoint_log *log)
{
    if (!log)
        return;
    VEC_FREE(log->parts);
    arena_release(&log->arena);
    free(log);
}

// An argument may suit only some instances of a template, but it must suit one. The error is the last site's.
static struct error *check_argument(struct debugger *debugger, const site_list *sites, const char *argument)
{
    AUTO_ARENA struct arena arena = {0};
    struct error *error = NULL;
    VEC_EACH(site, *sites) {
        struct environment environment = {.scope = site->scope, .history = &debugger->values};
        const struct expression *compiled;
        error_free(error);
        error = expression_compile(argument, &environment, &arena, &compiled);
        if (!error)
            break;
    }
    return error;
}

static struct error *fill_log(struct debugger *debugger, const site_list *sites, const char *text,
                              enum log_syntax syntax, struct breakpoint_log *log)
{
    if (syntax == LOG_PRINTF)
        TRY(log_format_parse_printf(text, &log->arena, &log->parts));
    else
        log_format_parse_braces(text, &log->arena, &log->parts);

    VEC_EACH(part, log->parts)
        if (part->conversion)
            TRY(check_argument(debugger, sites, part->expression));
    return NULL;
}

struct error *debugger_set_log(struct debugger *debugger, struct breakpoint *breakpoint, const char *text,
                               enum log_syntax syntax)
{
    if (breakpoint->kind != BREAK_AT_PLACE)
        return error_new("Only a breakpoint at a place can print.");

    struct breakpoint_log *log = NEW(struct breakpoint_log);
    struct error *error = fill_log(debugger, &breakpoint->sites, text, syntax, log);
    if (error) {
        log_destroy(log);
        return error;
    }

    log_destroy(breakpoint->log);
    free(breakpoint->log_text);
    breakpoint->log = log;
    breakpoint->log_text = copy_string(text);
    return NULL;
}

void log_write_as_printf(const struct breakpoint_log *log, struct text *text)
{
    log_format_write_printf(&log->parts, text);
}

bool log_is_due(const struct breakpoint_log *log, uint64_t time)
{
    return time >= log->next_time;
}

void logs_forget_times(struct debugger *debugger)
{
    uint64_t next = debugger->launch ? launch_time(debugger->launch) + 1 : 0;
    VEC_EACH(breakpoint, debugger->breakpoints) {
        struct breakpoint_log *log = (*breakpoint)->log;
        if (log)
            log->next_time = MIN(log->next_time, next);
    }
}

// Values

// A string is cut short where it can no longer be read.
static struct error *add_string(const struct log_part *part, const struct expression *value, struct subject subject,
                                struct text *line)
{
    AUTO_TEXT struct text string = {0};
    struct error *error = expression_string(value, subject, &string);
    uint64_t address = 1;
    if (error && !string.length)
        error_free(expression_scalar(value, subject, &address));
    if (!address)
        text_add(&string, "(null)");
    if (!string.length)
        TRY(error);
    error_free(error);

    AUTO_ARENA struct arena arena = {0};
    text_format(line, arena_format(&arena, "%%%ss", part->flags), text_string(&string));
    return NULL;
}

// `bits` is as expression_scalar gives it.
static double scalar_as_double(const struct type *type, uint64_t bits)
{
    if (type->kind == TYPE_FLOAT)
        return double_from_bits(bits);
    return type->is_signed ? (double)(int64_t)bits : (double)bits;
}

// Unlike printf, this converts a value to what the conversion wants.
static void add_scalar(const struct log_part *part, const struct type *type, uint64_t bits, struct text *line)
{
    AUTO_ARENA struct arena arena = {0};
    char conversion = part->conversion;
    if (strchr("fega", tolower(conversion))) {
        text_format(line, arena_format(&arena, "%%%s%c", part->flags, conversion), scalar_as_double(type, bits));
    } else if (type->kind == TYPE_FLOAT) {
        int width = (int)strtol(part->flags, NULL, 10);
        text_format(line, "%*.0f", width, __builtin_trunc(double_from_bits(bits)));
    } else if (conversion == 'c') {
        text_format(line, arena_format(&arena, "%%%sc", part->flags), (char)bits);
    } else if (conversion == 'p') {
        text_format(line, "0x%lx", bits);
    } else {
        // An unsigned conversion sees as many bits as the value has once it is promoted to int.
        if (!strchr("di", conversion))
            bits = low_bits(bits, (unsigned)MAX(type->size, sizeof(int)) * 8);
        text_format(line, arena_format(&arena, "%%%sl%c", part->flags, conversion), bits);
    }
}

// Adds a part's value to the line. `where` is whatever that side needs to evaluate it.
typedef struct error *value_writer(struct debugger *debugger, const struct log_part *part, const void *where,
                                   struct text *line);

static struct error *add_device_value(struct debugger *debugger, const struct log_part *part, const void *where,
                                      struct text *line)
{
    const struct environment *environment = where;
    AUTO_ARENA struct arena arena = {0};
    const struct expression *expression;
    TRY(expression_compile(part->expression, environment, &arena, &expression));
    if (part->conversion == CONVERSION_AS_PRINT)
        return expression_format(expression, environment->subject, debugger_format(debugger, (struct format){0}, false),
                                 line);
    if (part->conversion == 's')
        return add_string(part, expression, environment->subject, line);

    uint64_t bits;
    TRY(presented_value(&(struct node_builder){environment, &arena}, expression, &expression));
    TRY(expression_scalar(expression, environment->subject, &bits));
    add_scalar(part, expression_type(expression), bits, line);
    return NULL;
}

static struct error *add_host_value(struct debugger *debugger, const struct log_part *part, const void *where,
                                    struct text *line)
{
    const struct host_frame *frame = where;
    if (part->conversion == CONVERSION_AS_PRINT)
        return host_format(debugger, frame, NULL, part->expression, line);

    AUTO_TEXT struct text conversion = {0};
    bool is_long = strchr("di", part->conversion) || (part->is_long && strchr("uxXo", part->conversion));
    text_format(&conversion, "\"%%%s%s%c\", %s", part->flags, is_long ? "l" : "", part->conversion, part->expression);

    AUTO_TEXT struct text value = {0};
    TRY(host_printf(debugger, frame, text_string(&conversion), &value));
    text_add(line, text_string(&value));
    return NULL;
}

static struct error *format_parts(struct debugger *debugger, const log_part_list *parts, struct text *output)
{
    struct environment environment = debugger_selected_environment(debugger);
    VEC_EACH(part, *parts) {
        text_add(output, part->text);
        if (part->conversion)
            TRY(add_device_value(debugger, part, &environment, output));
    }
    return NULL;
}

struct error *debugger_printf(struct debugger *debugger, const char *text, struct text *output)
{
    const struct host_frame *host = host_selected_frame(debugger);
    if (host)
        return host_printf(debugger, host, text, output);

    AUTO_ARENA struct arena arena = {0};
    log_part_list parts = {0};
    struct error *error = log_format_parse_printf(text, &arena, &parts);
    if (!error)
        error = format_parts(debugger, &parts, output);
    VEC_FREE(parts);
    return error;
}

// Lines

static void print_line(struct debugger *debugger, const struct breakpoint_log *log, value_writer *add_value,
                       const void *where)
{
    AUTO_TEXT struct text line = {0};
    VEC_EACH(part, log->parts) {
        text_add(&line, part->text);
        if (!part->conversion)
            continue;

        struct error *error = add_value(debugger, part, where, &line);
        if (error)
            text_format(&line, "<error: %s>", error->message);
        error_free(error);
    }

    const struct listener *listener = &debugger->listener;
    if (listener->log)
        listener->log(listener->context, text_string(&line));
    else
        listener->output(listener->context, &line);
}

void log_print_on_host(struct debugger *debugger, const struct breakpoint_log *log, const struct host_frame *frame)
{
    print_line(debugger, log, add_host_value, frame);
}

static void print_for_thread(struct debugger *debugger, const struct trap *trap, struct thread thread)
{
    struct call_frame call;
    thread_top_frame(thread, &call);

    // The names are those of the breakpoint's own routine, even if its line starts with an inlined call.
    struct stack_frame frame = innermost_frame(debugger, call);
    if (routine_is_within(frame.scope.routine, trap->routine))
        frame.scope.routine = trap->routine;

    struct environment environment = source_frame_environment(debugger, thread, &frame);
    print_line(debugger, trap->breakpoint->log, add_device_value, &environment);
}

static void print_for_warp(struct debugger *debugger, const struct trap *trap, struct warp *warp)
{
    struct condition_result result;
    uint32_t lanes = trap_matching_lanes(trap, warp, warp_running_lanes(warp), &result);
    if (!lanes)
        return;
    bool is_ignored = !hit_count(trap->breakpoint);
    if (is_ignored)
        return;

    if (result.failed)
        notify(debugger, "The condition of breakpoint %u could not be tested. %s", trap->breakpoint->number,
               result.message);
    EACH_LANE(lane, lanes)
        print_for_thread(debugger, trap, (struct thread){warp, lane});
}

void logs_print_on_device(struct debugger *debugger, const struct trap *trap, struct warp *warp)
{
    // What the kernel itself has printed comes first.
    debugger_flush_output(debugger);

    uint64_t time = launch_time(debugger->launch);
    for (; trap; trap = trap->next) {
        struct breakpoint_log *log = trap->breakpoint->log;
        if (!log || !log_is_due(log, time))
            continue;
        log->next_time = time + 1;
        print_for_warp(debugger, trap, warp);
    }
}
