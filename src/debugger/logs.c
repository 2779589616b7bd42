// Breakpoints that print instead of stopping.
#include <ctype.h>

#include "debugger/session.h"

enum { LONGEST_STRING = 4096, LONGEST_FLAGS = 8 };

// Some text, and then perhaps a value.
struct log_part {
    const char *text, *flags, *expression;
    char conversion; // 'V' shows a value as `print` does.
};

struct log {
    struct arena arena;
    VEC(struct log_part) parts;
    uint64_t next_time;
};

void log_destroy(struct log *log)
{
    if (!log)
        return;
    VEC_FREE(log->parts);
    arena_release(&log->arena);
    free(log);
}

static void add_part(struct log *log, struct text *text, struct log_part part)
{
    part.text = arena_string(&log->arena, text_string(text), text->length);
    text->length = 0;
    VEC_PUSH(log->parts, part);
}

static struct error *parse_braces(struct log *log, const char *at)
{
    AUTO_TEXT struct text text = {0};
    for (; *at; at++) {
        const char *end = *at == '{' ? strchr(at, '}') : NULL;
        if (end) {
            add_part(log, &text, (struct log_part){NULL, "", arena_string(&log->arena, at + 1, end - at - 1), 'V'});
            at = end;
        } else {
            text_append(&text, at, 1);
        }
    }
    text_add(&text, "\n");
    add_part(log, &text, (struct log_part){0});
    return NULL;
}

static struct error *take_arguments(struct log *log, const char *at)
{
    VEC_EACH(part, log->parts) {
        if (!part->conversion)
            continue;
        if (*at++ != ',')
            return error_new("The format has more conversions than there are arguments.");
        size_t length = length_outside_brackets(at, ",");
        part->expression = arena_string(&log->arena, at, length);
        at += length;
    }
    return *at ? error_new("There are more arguments than the format has conversions.") : NULL;
}

static struct error *parse_printf(struct log *log, const char *at)
{
    AUTO_TEXT struct text text = {0};
    if (*at++ != '"')
        return error_new("Write the format in double quotes, as in \"i is %%d\\n\", i.");
    for (; *at && *at != '"'; at++) {
        if (*at == '\\' && at[1]) {
            at++;
            text_append(&text, *at == 'n' ? "\n" : *at == 't' ? "\t" : at, 1);
        } else if (*at != '%' || *++at == '%') {
            text_append(&text, at, 1);
        } else {
            size_t length = strspn(at, "-+ #0123456789.");
            const char *flags = arena_string(&log->arena, at, length);
            at += length + strspn(at + length, "hlzjtL");
            if (!*at || !strchr("diuxXocsfFeEgGaApV", *at) || length > LONGEST_FLAGS || strtol(flags, NULL, 10) > 999)
                return error_new("The format has a conversion that is not supported, at `%s'.", at);
            add_part(log, &text, (struct log_part){NULL, flags, NULL, *at});
        }
    }
    add_part(log, &text, (struct log_part){0});
    return *at ? take_arguments(log, skip_spaces(at + 1)) : error_new("The format has no closing quote.");
}

// An argument may suit only some instances of a template; it must suit one.
static struct error *check_argument(struct debugger *debugger, const site_list *sites, const char *argument)
{
    AUTO_ARENA struct arena arena = {0};
    struct error *error = NULL;
    VEC_EACH(site, *sites) {
        const struct expression *compiled;
        error_free(error);
        error = expression_compile(argument, &(struct environment){site->scope, .history = &debugger->history}, &arena,
                                   &compiled);
        if (!error)
            break;
    }
    return error;
}

struct error *debugger_set_log(struct debugger *debugger, struct breakpoint *breakpoint, const char *text,
                               enum log_syntax syntax)
{
    struct log *log = NEW(struct log);
    struct error *error = breakpoint->kind != BREAK_AT_PLACE ? error_new("Only a breakpoint at a place can print.")
                          : syntax == LOG_PRINTF             ? parse_printf(log, text)
                                                             : parse_braces(log, text);
    VEC_EACH(part, log->parts)
        error = error || !part->conversion ? error : check_argument(debugger, &breakpoint->sites, part->expression);
    log_destroy(error ? log : breakpoint->log);
    if (error)
        return error;
    breakpoint->log = log;
    free(breakpoint->log_text);
    breakpoint->log_text = copy_string(text);
    return NULL;
}

bool log_is_due(const struct log *log, uint64_t time)
{
    return time >= log->next_time;
}

void logs_forget_times(struct debugger *debugger)
{
    uint64_t next = debugger->launch ? launch_time(debugger->launch) + 1 : 0;
    VEC_EACH(breakpoint, debugger->breakpoints)
        if ((*breakpoint)->log)
            (*breakpoint)->log->next_time = MIN((*breakpoint)->log->next_time, next);
}

static struct error *add_device_value(const struct log_part *part, const struct environment *environment,
                                      struct text *line)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *expression;
    uint64_t bits;
    char conversion = part->conversion;
    TRY(expression_compile(part->expression, environment, &arena, &expression));
    if (conversion == 'V')
        return expression_format(expression, environment->subject, (struct format){0}, line);
    TRY(expression_scalar(expression, environment->subject, &bits));
    const struct type *type = expression_type(expression);
    bool is_real = type->kind == TYPE_FLOAT;
    double real = is_real ? double_from_bits(bits) : type->is_signed ? (double)(int64_t)bits : (double)bits;
    if (conversion == 's') {
        char string[LONGEST_STRING] = {0};
        for (size_t i = 0; i + 1 < sizeof string &&
                           thread_read_memory(environment->subject.thread, bits + i, &string[i], 1) && string[i];)
            i++;
        text_format(line, arena_format(&arena, "%%%ss", part->flags), string);
    } else if (strchr("fega", tolower(conversion))) {
        text_format(line, arena_format(&arena, "%%%s%c", part->flags, conversion), real);
    } else if (is_real) {
        text_format(line, "%.0f", __builtin_trunc(real));
    } else if (conversion == 'c') {
        text_format(line, "%c", (char)bits);
    } else if (conversion == 'p') {
        text_format(line, "0x%lx", bits);
    } else {
        bits = strchr("di", conversion) ? bits : low_bits(bits, (unsigned)MAX(type->size, 4) * 8);
        text_format(line, arena_format(&arena, "%%%sl%c", part->flags, conversion), bits);
    }
    return NULL;
}

static struct error *add_host_value(struct debugger *debugger, const struct log_part *part,
                                    const struct host_frame *frame, struct text *line)
{
    AUTO_TEXT struct text conversion = {0};
    text_format(&conversion, "%%%s%s%c", part->flags, strchr("di", part->conversion) ? "l" : "", part->conversion);
    return host_format(debugger, frame, part->conversion == 'V' ? NULL : conversion.bytes, part->expression, line);
}

// For a device thread's environment, or else a host frame.
static void print_line(struct debugger *debugger, const struct log *log, const struct environment *environment,
                       const struct host_frame *frame)
{
    AUTO_TEXT struct text line = {0};
    VEC_EACH(part, log->parts) {
        text_add(&line, part->text);
        struct error *error = !part->conversion ? NULL
                              : environment     ? add_device_value(part, environment, &line)
                                                : add_host_value(debugger, part, frame, &line);
        if (error)
            text_format(&line, "<error: %s>", error->message);
        error_free(error);
    }
    (debugger->listener.log ? debugger->listener.log : debugger->listener.output)(debugger->listener.context,
                                                                                  text_string(&line));
}

void log_print_on_host(struct debugger *debugger, const struct log *log, const struct host_frame *frame)
{
    print_line(debugger, log, NULL, frame);
}

void logs_print(struct debugger *debugger, const struct trap *trap, struct warp *warp)
{
    uint64_t time = launch_time(debugger->launch);
    debugger_flush_output(debugger);
    for (; trap; trap = trap->next) {
        struct log *log = trap->breakpoint->log;
        struct condition_result result;
        if (!log || !log_is_due(log, time))
            continue;
        log->next_time = time + 1;
        uint32_t lanes = matching_lanes(trap, warp, warp_running_lanes(warp), &result);
        if (!lanes || !count_hit(trap->breakpoint))
            continue;
        if (result.failed)
            notify(debugger, "The condition of breakpoint %u could not be tested. %s", trap->breakpoint->number,
                   result.message);
        EACH_LANE(lane, lanes) {
            struct call_frame call;
            thread_top_frame((struct thread){warp, lane}, &call);
            struct stack_frame frame = innermost_frame(debugger, call);
            frame.scope.routine =
                routine_is_within(frame.scope.routine, trap->routine) ? trap->routine : frame.scope.routine;
            struct environment environment = frame_environment(debugger, (struct thread){warp, lane}, &frame);
            print_line(debugger, log, &environment, NULL);
        }
    }
}
