// Tells a test runner in the program, such as pytest, what each of its tests has run into.
//
// A process that asks becomes a *runner*. It hears of its own findings, and of those of the processes that it starts
// afterwards. The log has one finding for each cause. A runner is told of a cause again whenever it has come up since
// the runner last asked, and in the words of that occurrence, since the tensors and the callers are each test's own.
#pragma once

#include "device/findings.h"
#include "device/python/requests.h"

struct finding_cause;

// Puts a new process under its nearest ancestor's runner, if there is one.
void test_runner_inherit(struct process *process);
void test_runner_leave(struct process *process);

// Logs a finding as finding_log_add does, and keeps this occurrence for the process's runner.
struct finding *test_runner_log(struct process *process, struct finding candidate, const struct finding_cause *cause,
                                bool *is_news);

// Gives the "findings" that have come up since the last time, each with its "kind" and "report". "faulted" says that
// the process's CUDA calls all fail, and "kinds" names every kind. If the request is "patient" and work that was
// submitted in that time has yet to end, the answer is only "busy".
agent_handler take_test_findings;
// Says that the findings of the last answer have been charged to a test. "excused" has a flag for each, which is true
// if the test was content with it. Findings that are taken and never settled remain warpstep's to report.
agent_handler settle_test_findings;
