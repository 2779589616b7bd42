// `warpstep doctor`.
#pragma once

// The arguments begin with "doctor". Gives warpstep's exit status.
int run_doctor(int count, char **arguments);
