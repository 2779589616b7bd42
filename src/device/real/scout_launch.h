// Launches the held launch's scout, and sees to it that a dry run ends.
#pragma once

struct real_gpu;
struct scout_pass;

// Gives CUDA's status. The whole grid is launched, and the blocks outside the pass return at once.
int scout_launch(struct real_gpu *real);

// Waits for a dry run. If it is interrupted or seems stuck, it is made to give up, and the pass is marked as abandoned.
void scout_supervise(struct real_gpu *real, struct scout_pass *pass);
