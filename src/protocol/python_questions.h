// How a debugger looks into a Python program's frames while it is stopped.
//
// Under a debugger, each Python process that uses CUDA has an *answering thread*, with a connection of its own. After
// REQUEST_PYTHON_QUESTIONS has had its reply, warpstep sends questions there and the thread sends one answer to each.
// Either is its size, as a uint32_t, and then a JSON object. python/warpstep/agent/questions.py lists them.
#pragma once

enum { LARGEST_PYTHON_MESSAGE = 64 << 20 };
