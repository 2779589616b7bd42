// `disassemble`, which lists PTX instructions.
//
// An editor shows code as one endless list, and asks for any number of instructions before or after an address. So a
// listing runs on into the neighbouring functions of the module. Beyond the module's code, each byte counts as one
// invalid instruction.
#pragma once

#include "dap/requests.h"

request_handler on_disassemble;
