#include "dap/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

// On a pipe, the C library would hold the program's lines back until long after the step that printed them.
static bool open_pseudo_terminal(int ends[2])
{
    char name[64];
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    bool named = grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof name) == 0;
    ends[1] = named ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    if (tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    return true;
}

struct error *streams_open(struct streams *streams, struct wire *wire)
{
    int output[2], errors[2];
    *streams = (struct streams){.wire = wire,
                                .forwarding = PTHREAD_MUTEX_INITIALIZER,
                                .no_input = open("/dev/null", O_RDONLY | O_CLOEXEC),
                                .own_errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3),
                                .terminal = -1};
    if (streams->no_input < 0 || (!open_pseudo_terminal(output) && pipe2(output, O_CLOEXEC) != 0) ||
        pipe2(errors, O_CLOEXEC) != 0)
        return error_new("cannot make streams for the program: %s", strerror(errno));
    streams->each[0] = (struct stream){"stdout", output[0], output[1]};
    streams->each[1] = (struct stream){"stderr", errors[0], errors[1]};
    for (size_t i = 0; i < STREAM_COUNT; i++)
        fcntl(streams->each[i].reading, F_SETFL, O_NONBLOCK);
    streams_reset(streams);
    return NULL;
}

void streams_reset(struct streams *streams)
{
    fflush(stdout);
    dup2(streams->no_input, STDIN_FILENO);
    dup2(streams->each[0].writing, STDOUT_FILENO);
    dup2(streams->each[1].writing, STDERR_FILENO);
    if (streams->terminal >= 0)
        close(streams->terminal);
    streams->terminal = -1;
}

void streams_close(struct streams *streams)
{
    streams_reset(streams);
    dup2(streams->own_errors, STDERR_FILENO);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        close(streams->each[i].reading);
        close(streams->each[i].writing);
    }
    close(streams->no_input);
    close(streams->own_errors);
}

// It takes more than a pipe holds, but not all that a program could go on writing.
static void forward(struct wire *wire, struct stream *stream)
{
    enum { MOST_BYTES = 1 << 17 };
    AUTO_TEXT struct text text = {0};
    char bytes[1 << 14];
    text_append(&text, stream->unfinished, stream->unfinished_length);
    for (ssize_t got; text.length < MOST_BYTES && (got = read(stream->reading, bytes, sizeof bytes)) > 0;)
        text_append(&text, bytes, (size_t)got);
    stream->unfinished_length = unfinished_character(text_string(&text), text.length);
    size_t whole = text.length - stream->unfinished_length;
    memcpy(stream->unfinished, text_string(&text) + whole, stream->unfinished_length);
    wire_output(wire, stream->category, text_string(&text), whole);
}

void streams_forward(struct streams *streams)
{
    pthread_mutex_lock(&streams->forwarding);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        forward(streams->wire, &streams->each[i]);
    pthread_mutex_unlock(&streams->forwarding);
}
