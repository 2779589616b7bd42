// Writes a variable's value as an expression for gdb, and reads one back as bytes.
#include "debugger/host/convenience.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "debugger/convenience.h"
#include "debugger/host/objects.h"
#include "debugger/host/requests.h"
#include "debugger/host/type_text.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/convenience.h"

// A struct is given to gdb one number at a time.
enum { MOST_NUMBERS = 4096 };

// gdb sets these too, with its own numbers for breakpoints.
static const char contested_names[] = "$bpnum|$_hit_bpnum|$_exitcode|$_exitsignal";

// A name that starts with an underscore may be one of gdb's own, such as $_thread, unless it has been assigned to. The
// variable is at `at` in the text.
static bool is_shared(const struct debugger *debugger, const char *text, const char *at, const char *name)
{
    if (starts_with(name, "$_warpstep"))
        return false;
    return name[1] != '_' || convenience_find(&debugger->values, name) || convenience_is_changed_at(text, at);
}

bool host_shares_variables(const struct debugger *debugger, const char *text)
{
    for (const char *at = convenience_next(text); at; at = convenience_next(at + 1)) {
        AUTO_FREE char *name = strndup(at, convenience_name_length(at));
        if (is_shared(debugger, text, at, name))
            return true;
    }
    return false;
}

static struct error *ask(struct debugger *debugger, const struct host_frame *frame, const char *command,
                         struct text *answer)
{
    return host_ask_console(debugger, (struct host_request){.frame = frame, .leaves_variables = true}, command, answer);
}

// Giving

static const char *integer_type_name(const struct type *type)
{
    static const char *const names[][2] = {
        [1] = {"unsigned char", "char"},
        [2] = {"unsigned short", "short"},
        [4] = {"unsigned int", "int"},
        [8] = {"unsigned long", "long"},
    };
    return names[type->size][type->is_signed];
}

// A number's type is spelt without typedefs, which the host may lack.
static void add_type(const struct type *type, struct text *text)
{
    if (type->kind == TYPE_INTEGER && type_is_scalar(type) && integer_type_name(type)) {
        text_add(text, integer_type_name(type));
    } else if (type->kind == TYPE_FLOAT && type_is_scalar(type) && type->size >= sizeof(float)) {
        text_add(text, type->size == sizeof(float) ? "float" : "double");
    } else if (type->kind == TYPE_POINTER && type->target->kind != TYPE_ARRAY && type->target->kind != TYPE_FUNCTION) {
        add_type(type->target, text);
        text_add(text, " *");
    } else {
        type_name(type, text);
    }
}

// A small float is a struct on the host, so it is given as a float.
static void add_float(const struct type *type, const uint8_t *bytes, struct text *text)
{
    double number = number_from_bytes(type, bytes);
    text_add(text, type->size == sizeof(double) ? "(double)" : "(float)");
    if (isfinite(number))
        text_format(text, "%.17e", number);
    else if (isnan(number))
        text_add(text, "(0.0 / 0)");
    else
        text_format(text, "(%s1.0 / 0)", number < 0 ? "-" : "");
}

static void add_scalar(const struct type *type, const uint8_t *bytes, struct text *text)
{
    if (type->kind == TYPE_FLOAT) {
        add_float(type, bytes, text);
        return;
    }

    uint64_t bits = 0;
    memcpy(&bits, bytes, type->size);
    text_add(text, "(");
    add_type(type, text);
    text_format(text, ")0x%lx", bits);
}

struct assignment_writer {
    struct arena arena;
    struct text text;
    unsigned numbers;
};

// Appends an assignment to each number within the part of a variable at `path`. Gives whether all could be written.
static bool add_parts(struct assignment_writer *writer, const char *path, const struct type *type, const uint8_t *bytes)
{
    if (type_is_scalar(type)) {
        writer->numbers++;
        text_format(&writer->text, ", %s = ", path);
        add_scalar(type, bytes, &writer->text);
        return writer->numbers <= MOST_NUMBERS;
    }

    if (type->kind == TYPE_ARRAY) {
        for (uint64_t i = 0; i < type->count; i++) {
            const char *element = arena_format(&writer->arena, "%s[%lu]", path, i);
            if (!add_parts(writer, element, type->target, bytes + i * type->target->size))
                return false;
        }
        return true;
    }
    if (type->kind != TYPE_STRUCT)
        return false;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (const struct member *member = members; member < members + count; member++) {
        bool is_plain = !member->bit_size && !member->is_virtual && member->offset + member->type->size <= type->size;
        bool is_named = member->name && !member->is_base;
        const char *inner = is_named ? arena_format(&writer->arena, "%s.%s", path, member->name) : path;
        if (!is_plain || !add_parts(writer, inner, member->type, bytes + member->offset))
            return false;
    }
    return true;
}

static bool add_assignment(struct assignment_writer *writer, const struct convenience *variable)
{
    const struct type *type = variable->type;
    struct text *text = &writer->text;
    text_format(text, "set variable %s = ", variable->name);
    if (!type) {
        text_add(text, "$_warpstep_void");
        return true;
    }
    if (type_is_scalar(type)) {
        add_scalar(type, variable->bytes, text);
        return true;
    }

    if (type->kind == TYPE_ARRAY && type_is_scalar(type->target)) {
        for (uint64_t i = 0; i < type->count; i++) {
            text_add(text, i ? ", " : "{");
            add_scalar(type->target, variable->bytes + i * type->target->size, text);
        }
        text_add(text, "}");
        return true;
    }

    // gdb cannot make a struct from nothing. It reads one from the stack, and then each of its parts is replaced.
    text_add(text, "*(");
    type_name(type_pointer_to(&writer->arena, type), text);
    text_add(text, ")$sp");
    return add_parts(writer, variable->name, type, variable->bytes);
}

static struct error *give(struct debugger *debugger, const struct host_frame *frame, struct convenience *variable)
{
    if (variable->host_type)
        return error_new("%s had a value of type %s, which ended with its run.", variable->name, variable->host_type);

    struct assignment_writer writer = {0};
    struct error *error = error_new("It has bit-fields or a virtual base, or more than %d numbers.", MOST_NUMBERS);
    if (add_assignment(&writer, variable)) {
        error_free(error);
        error = ask(debugger, frame, text_string(&writer.text), NULL);
    }
    text_release(&writer.text);
    arena_release(&writer.arena);

    if (!error)
        variable->host_run = debugger->host.pid;
    return error_context(error, "Host code cannot use %s", variable->name);
}

static bool is_only_overwritten(const char *text, const char *at)
{
    const char *after = skip_spaces(at + convenience_name_length(at));
    return *after == '=' && convenience_is_changed_at(text, at);
}

struct error *host_give_variables(struct debugger *debugger, const struct host_frame *frame, const char *text)
{
    for (const char *at = convenience_next(text); at; at = convenience_next(at + 1)) {
        AUTO_FREE char *name = strndup(at, convenience_name_length(at));
        struct convenience *variable = convenience_find(&debugger->values, name);
        if (!variable || !is_shared(debugger, text, at, name))
            continue;
        if (variable->host_run == debugger->host.pid && word_index(contested_names, name, strlen(name)) < 0)
            continue;

        struct error *error = give(debugger, frame, variable);
        if (!is_only_overwritten(text, at))
            TRY(error);
        error_free(error);
    }
    return NULL;
}

// Taking

// Gives gdb's answer without its "type = ", or null.
static const char *ask_type(struct debugger *debugger, const struct host_frame *frame, const char *command,
                            const char *name, struct arena *arena)
{
    AUTO_TEXT struct text answer = {0};
    error_free(ask(debugger, frame, arena_format(arena, "%s%s", command, name), &answer));

    const char *type = strstr(text_string(&answer), "type = ");
    if (!type)
        return NULL;
    type += strlen("type = ");
    return arena_string(arena, type, strlen(type) - ends_with(type, "\n"));
}

// Gives null unless the value has the type's size.
static const void *ask_bytes(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                             const struct type *type, struct arena *arena)
{
    int file = type->size && type->size <= LARGEST_VARIABLE ? memfd_create("variable", MFD_CLOEXEC) : -1;
    if (file < 0)
        return NULL;

    const char *command = arena_format(arena, "dump binary value /proc/%d/fd/%d %s", (int)getpid(), file, expression);
    error_free(ask(debugger, frame, command, NULL));
    void *bytes = arena_allocate(arena, type->size + 1);
    ssize_t size = pread(file, bytes, type->size + 1, 0);
    close(file);
    return size == (ssize_t)type->size ? bytes : NULL;
}

static void take(struct debugger *debugger, const struct host_frame *frame, const char *name)
{
    AUTO_ARENA struct arena arena = {0};
    const char *description = ask_type(debugger, frame, DESCRIBE_TYPE_COMMAND, name, &arena);
    if (!description)
        return;

    // A description has no typedefs, but it spells structs out, so those are looked for by name.
    const char *host_type = description;
    const struct type *type = host_find_device_type(debugger, description, &arena);
    if (!type) {
        host_type = ask_type(debugger, frame, "whatis ", name, &arena);
        type = host_type ? host_find_device_type(debugger, host_type, &arena) : NULL;
    }

    const char *object = type_form_of(description).is_reference ? arena_format(&arena, "*&%s", name) : name;
    const void *bytes = type ? ask_bytes(debugger, frame, object, type, &arena) : NULL;
    debugger_set_variable(debugger, name, bytes ? type : NULL, bytes);

    struct convenience *variable = convenience_find(&debugger->values, name);
    variable->host_run = debugger->host.pid;
    if (!bytes && !string_equal(description, "void"))
        variable->host_type = arena_format(&variable->arena, "%s", host_type ? host_type : "?");
}

// It errs towards yes, as for "($i)++" and "$s.x = 1". Asking gdb for a variable that has not changed does no harm.
static bool may_change(const char *text, const char *at)
{
    const char *after = skip_spaces(at + convenience_name_length(at));
    bool has_effects = strchr(text, '=') || strstr(text, "++") || strstr(text, "--");
    bool is_within_target = (*after && strchr(").[", *after)) && has_effects;
    return is_within_target || convenience_is_changed_at(text, at);
}

// Whether gdb has the session's value, or has given the variable one of its own.
static bool has_present_value(const struct debugger *debugger, const char *text, const char *at, const char *name)
{
    const struct convenience *variable = convenience_find(&debugger->values, name);
    return !variable || variable->host_run == debugger->host.pid || is_only_overwritten(text, at);
}

void host_take_variables(struct debugger *debugger, const struct host_frame *frame, const char *text)
{
    // The dashes that end the options of `print` are no decrement.
    static const char print_command[] = "print -- ";
    const char *print = strstr(text, print_command);
    if (print)
        text = print + strlen(print_command);

    for (const char *at = convenience_next(text); at; at = convenience_next(at + 1)) {
        AUTO_FREE char *name = strndup(at, convenience_name_length(at));
        if (is_shared(debugger, text, at, name) && may_change(text, at) && has_present_value(debugger, text, at, name))
            take(debugger, frame, name);
    }
}
