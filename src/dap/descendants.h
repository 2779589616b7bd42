// Makes sure that nothing which the program has started outlives its session.
#pragma once

// From this call on, a descendant whose parent ends becomes warpstep's own child.
void adopt_orphans(void);

// Kills and waits for every child, and then for the orphans that this leaves. Either thread may call it.
void end_all_children(void);
