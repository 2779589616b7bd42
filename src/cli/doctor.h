// `warpstep doctor`: says why a breakpoint would not be hit, without running anything.
#pragma once

// The arguments begin with "doctor". Gives warpstep's exit status.
int run_doctor(int count, char **arguments);
