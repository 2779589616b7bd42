// Variables of which each of the program's threads has its own.
#pragma once

// With this model a variable has a fixed offset from the thread pointer, which trampolines and signal handlers need.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
