// `warpstep dap`: the Debug Adapter Protocol, on standard input and output. server.h says how the parts fit together.
#pragma once

// `arguments` begins with "dap". Gives warpstep's exit status.
int run_dap(int count, char **arguments);
