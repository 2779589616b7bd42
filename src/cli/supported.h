// `warpstep --supported`: the manual's page about what is modelled, made from the engine's and the shim's own tables.
#pragma once

// Gives warpstep's exit status.
int list_supported(void);
