// The parts of CPython's interface that the injected libraries use. They are declared here and weakly, so that one
// build serves every version of Python, and a program that has none. Each is null unless the program is an interpreter.
#pragma once

#define FROM_PYTHON extern __attribute__((weak))

typedef int python_audit_hook(const char *event, void *arguments, void *data);

FROM_PYTHON int PySys_AddAuditHook(python_audit_hook *hook, void *data);
FROM_PYTHON int PyRun_SimpleStringFlags(const char *code, void *flags);
