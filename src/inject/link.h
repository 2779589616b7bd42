// One connection from the program to warpstep. The shim, the tap and attach requests all talk through this.
//
// A link exchanges handshakes by itself. If warpstep speaks another version of the protocol, the link says what to do
// about it and ends the program. Any other failure gives false and leaves the reason in errno, which is zero if
// warpstep has hung up.
//
// A link is for one thread at a time. Its functions block, and all but link_receive_reply_body are async-signal-safe.
#pragma once

#include "inject/transport.h"
#include "protocol/messages.h"

// The exit status of a program that cannot go on under warpstep.
enum { EXIT_CANNOT_CONTINUE = 2 };

// A zeroed link is closed.
struct link {
    struct transport transport;
    bool is_open;
    bool awaits_handshake; // warpstep's handshake has not been read yet.
};

// `address` is the value of one of the protocol's environment variables. A null one fails.
bool link_open(struct link *link, const char *address);
// Opens one more link from this process, after its first. The shim and the tap each define this.
bool link_open_another(struct link *link);
void link_close(struct link *link); // It may be closed already.

bool link_send(struct link *link, const void *bytes, size_t size);
bool link_receive(struct link *link, void *bytes, size_t size);

bool link_send_request(struct link *link, const struct request *request, const void *payload);

// A reply is received in two steps. The first takes its struct. If `file` is not null, it also takes the file that
// comes with the reply to REQUEST_HELLO, which the caller closes.
bool link_receive_reply(struct link *link, struct reply *reply, int *file);

// The second takes the payload and the kernels' output, one after the other and followed by a zero byte. The caller
// frees `*body`, which is null if the reply has neither.
bool link_receive_reply_body(struct link *link, const struct reply *reply, char **body);

// Writes the kernels' output in a reply's body to the program's standard output.
void reply_print_output(const struct reply *reply, const char *body);

// Tells the user something. The shim and the tap each define this.
PRINTF_LIKE(1, 2) void notice(const char *format, ...);
