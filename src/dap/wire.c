#include "dap/wire.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { LONGEST_HEADER = 4096, LONGEST_MESSAGE = 64 << 20, REAL_DIGITS = 9 };
static const char length_field[] = "Content-Length:";

struct error *wire_open(struct wire *wire)
{
    *wire = (struct wire){.input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3),
                          .output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3),
                          .sending = PTHREAD_MUTEX_INITIALIZER};
    return wire->input < 0 || wire->output < 0 ? error_new("standard input or output is closed") : NULL;
}

void wire_close(struct wire *wire)
{
    close(wire->input);
    close(wire->output);
    text_release(&wire->received);
}

bool wire_fill(struct wire *wire)
{
    char bytes[1 << 16];
    ssize_t got = read(wire->input, bytes, sizeof bytes);
    if (got > 0)
        text_append(&wire->received, bytes, (size_t)got);
    return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

static void discard(struct text *text, size_t count)
{
    text->length -= count;
    memmove(text->bytes, text->bytes + count, text->length);
}

// After a message of the wrong length, the next one's header follows rubbish on the same line.
static void skip_to_header(struct wire *wire)
{
    struct text *text = &wire->received;
    size_t at = 0, length = strlen(length_field);
    while (at + length <= text->length && strncasecmp(text->bytes + at, length_field, length) != 0)
        at++;
    wire->resynchronising = at + length > text->length;
    discard(text, at);
}

// Gives -1 if there is no sensible one.
static long content_length(const char *header, size_t size)
{
    AUTO_FREE char *fields = strndup(header, size);
    const char *field = strcasestr(fields, length_field);
    if (!field)
        return -1;
    char *end;
    const char *digits = skip_spaces(field + strlen(length_field));
    long length = strtol(digits, &end, 10);
    return isdigit((unsigned char)*digits) && (!*end || isspace((unsigned char)*end)) && length <= LONGEST_MESSAGE
               ? length
               : -1;
}

json_t *wire_next(struct wire *wire)
{
    for (struct text *text = &wire->received; text->length;) {
        if (wire->resynchronising)
            skip_to_header(wire);
        size_t searched = MIN(text->length, LONGEST_HEADER);
        const char *end = memmem(text->bytes, searched, "\r\n\r\n", 4);
        if (wire->resynchronising || (!end && searched < LONGEST_HEADER))
            break;
        long length = end ? content_length(text->bytes, (size_t)(end - text->bytes)) : -1;
        if (length < 0) {
            wire_refuse(wire, NULL, NULL, false, error_new("A message has no usable Content-Length header."));
            discard(text, 1);
            wire->resynchronising = true;
            continue;
        }
        size_t start = (size_t)(end - text->bytes) + 4;
        if (text->length < start + (size_t)length)
            break;
        json_error_t problem;
        json_t *message = json_loadb(text->bytes + start, (size_t)length, 0, &problem);
        // If the length was wrong, a good message may begin inside this one.
        discard(text, start + (message ? (size_t)length : 0));
        if (message)
            return message;
        wire_refuse(wire, NULL, NULL, false, error_new("A message is not JSON: %s.", problem.text));
        wire->resynchronising = true;
    }
    return NULL;
}

// A client that has gone is noticed when it is next read.
static void write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return;
        if (written < 0) {
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
            continue;
        }
        bytes += written;
        size -= (size_t)written;
    }
}

static void send_message(struct wire *wire, json_t *message)
{
    AUTO_TEXT struct text framed = {0};
    pthread_mutex_lock(&wire->sending);
    json_add(message, "{s:I}", "seq", ++wire->sequence);
    AUTO_FREE char *content = json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS));
    text_format(&framed, "%s %zu\r\n\r\n%s", length_field, strlen(content), content);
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
    enum { NO_REQUEST = INT32_MAX }; // The schema wants a positive number, and no client gets this far.
    const json_t *sequence = json_object_get(request, "seq");
    const char *command = json_word(request, "command");
    return json_pack("{s:s, s:I, s:s, s:b, s:o*}", "type", "response", "request_seq",
                     json_is_integer(sequence) ? json_integer_value(sequence) : NO_REQUEST, "command",
                     command ? command : "", "success", success, "body", body);
}

void wire_respond(struct wire *wire, const json_t *request, json_t *body)
{
    send_message(wire, response_to(request, true, body));
}

void wire_refuse(struct wire *wire, const json_t *request, const char *code, bool urgent, struct error *error)
{
    // Braces in `format` that name no variable stay as they are.
    json_t *response = response_to(
        request, false,
        json_pack("{s:{s:i, s:o, s:b}}", "error", "id", 1, "format", json_text(error->message), "showUser", urgent));
    json_add(response, "{s:o}", "message", json_text(code ? code : error->message));
    send_message(wire, response);
    error_free(error);
}

void wire_output(struct wire *wire, const char *category, const char *text, size_t length)
{
    if (length)
        wire_event(wire, "output", json_pack("{s:s, s:o}", "category", category, "output", json_text_of(text, length)));
}
