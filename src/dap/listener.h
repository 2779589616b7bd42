// What the client hears while the program moves.
//
// Many things can move the program: a request, a command in the debug console, or the start of a run. So no caller
// reports a motion. The debugger tells this listener, on the main thread, whoever asked for it.
#pragma once

#include "debugger/session.h"

struct server;

struct listener server_listener(struct server *server);
