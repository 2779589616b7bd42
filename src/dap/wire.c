// Frames the messages that go to the client, and finds those in the bytes that come from it.
#include "dap/wire.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/descriptors.h"

enum {
    LONGEST_HEADER = 4096,
    LONGEST_MESSAGE = 64 << 20,
    READ_SIZE = 1 << 16,
    REAL_DIGITS = 9, // Enough to give back any float exactly.
};

static const char length_field[] = "Content-Length:";
static const char header_end[] = "\r\n\r\n";

struct error *wire_open(struct wire *wire)
{
    *wire = (struct wire){.input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, FIRST_PRIVATE_DESCRIPTOR),
                          .output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, FIRST_PRIVATE_DESCRIPTOR),
                          .sending = PTHREAD_MUTEX_INITIALIZER};
    if (wire->input < 0 || wire->output < 0)
        return error_new("standard input or output is closed");
    return NULL;
}

void wire_close(struct wire *wire)
{
    close(wire->input);
    close(wire->output);
    text_release(&wire->received);
}

// Receiving

bool wire_fill(struct wire *wire)
{
    char bytes[READ_SIZE];
    ssize_t got = read(wire->input, bytes, sizeof bytes);
    if (got < 0)
        return failure_is_temporary();
    if (got == 0)
        return false;

    text_append(&wire->received, bytes, (size_t)got);
    return true;
}

static void discard(struct text *text, size_t count)
{
    text->length -= count;
    memmove(text->bytes, text->bytes + count, text->length);
}

// Drops bytes up to the next header, and gives whether there is one. It need not start a line: after a message of the
// wrong length, it follows rubbish on the same line.
static bool skip_to_header(struct text *received)
{
    size_t length = strlen(length_field);
    size_t at = 0;
    while (at + length <= received->length && strncasecmp(received->bytes + at, length_field, length) != 0)
        at++;

    bool found = at + length <= received->length;
    discard(received, at);
    return found;
}

// Gives false if the header has no sensible length.
static bool read_content_length(const char *header, size_t header_size, size_t *length)
{
    AUTO_FREE char *fields = strndup(header, header_size);
    const char *field = strcasestr(fields, length_field);
    if (!field)
        return false;

    const char *digits = skip_spaces(field + strlen(length_field));
    if (!isdigit((unsigned char)*digits))
        return false;

    char *end;
    *length = strtoul(digits, &end, 10);
    bool ends_field = !*end || isspace((unsigned char)*end);
    return ends_field && *length <= LONGEST_MESSAGE;
}

// Reports an unreadable message, drops the first `count` bytes, and starts to look for the next header.
static void pass_over_message(struct wire *wire, size_t count, struct error *error)
{
    wire_refuse(wire, NULL, (struct wire_refusal){.error = error});
    discard(&wire->received, count);
    wire->is_resynchronising = true;
}

json_t *wire_next(struct wire *wire)
{
    struct text *received = &wire->received;
    while (received->length) {
        if (wire->is_resynchronising && !skip_to_header(received))
            return NULL;
        wire->is_resynchronising = false;

        size_t searched = MIN(received->length, LONGEST_HEADER);
        const char *end = memmem(received->bytes, searched, header_end, strlen(header_end));
        if (!end && searched < LONGEST_HEADER)
            return NULL;

        size_t length;
        if (!end || !read_content_length(received->bytes, (size_t)(end - received->bytes), &length)) {
            pass_over_message(wire, 1, error_new("A message has no usable Content-Length header."));
            continue;
        }

        size_t start = (size_t)(end - received->bytes) + strlen(header_end);
        if (received->length < start + length)
            return NULL;

        json_error_t problem;
        json_t *message = json_loadb(received->bytes + start, length, 0, &problem);
        if (message) {
            discard(received, start + length);
            return message;
        }

        // Only the header is dropped. If its length was wrong, a good message may begin inside this one.
        pass_over_message(wire, start, error_new("A message is not JSON: %s.", problem.text));
    }
    return NULL;
}

// Sending

// Gives up in silence. A client that has gone is noticed when it is next read.
static void send_message(struct wire *wire, json_t *message)
{
    pthread_mutex_lock(&wire->sending);
    wire->sequence++;
    json_add(message, "{s:I}", "seq", wire->sequence);

    AUTO_FREE char *content = json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS));
    AUTO_TEXT struct text framed = {0};
    text_format(&framed, "%s %zu%s%s", length_field, strlen(content), header_end, content);
    write_all(wire->output, framed.bytes, framed.length);
    pthread_mutex_unlock(&wire->sending);

    json_decref(message);
}

void wire_event(struct wire *wire, const char *name, json_t *body)
{
    send_message(wire, json_pack("{s:s, s:s, s:o*}", "type", "event", "event", name, "body", body));
}

void wire_request(struct wire *wire, const char *command, json_t *body)
{
    send_message(wire, json_pack("{s:s, s:s, s:o*}", "type", "request", "command", command, "arguments", body));
}

static json_t *response_to(const json_t *request, bool success, json_t *body)
{
    enum { NO_REQUEST = INT32_MAX }; // The schema wants a positive number, and no client counts this far.
    const json_t *sequence = json_object_get(request, "seq");
    json_int_t number = json_is_integer(sequence) ? json_integer_value(sequence) : NO_REQUEST;
    const char *command = json_word(request, "command");

    return json_pack("{s:s, s:I, s:s, s:b, s:o*}", "type", "response", "request_seq", number, "command",
                     command ? command : "", "success", success, "body", body);
}

void wire_respond(struct wire *wire, const json_t *request, json_t *body)
{
    send_message(wire, response_to(request, true, body));
}

void wire_refuse(struct wire *wire, const json_t *request, struct wire_refusal refusal)
{
    // The message needs no escaping, because braces in a "format" that name no variable stay as they are.
    const char *message = refusal.error->message;
    json_t *details =
        json_pack("{s:i, s:o, s:b}", "id", 1, "format", json_text(message), "showUser", refusal.shows_user);

    json_t *response = response_to(request, false, json_pack("{s:o}", "error", details));
    json_add(response, "{s:o}", "message", json_text(refusal.code ? refusal.code : message));
    send_message(wire, response);
    error_free(refusal.error);
}

void wire_output(struct wire *wire, const char *category, const char *text, size_t length)
{
    if (length)
        wire_event(wire, "output", json_pack("{s:s, s:o}", "category", category, "output", json_text_of(text, length)));
}
