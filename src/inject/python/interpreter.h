// The parts of CPython's interface that the injected libraries use. They are declared here and weakly, so that one
// build serves every version of Python, and a program that has none. Each is null unless the program is an interpreter.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define FROM_PYTHON extern __attribute__((weak))

typedef int python_audit_hook(const char *event, void *arguments, void *data);

FROM_PYTHON int PySys_AddAuditHook(python_audit_hook *hook, void *data);
FROM_PYTHON int PyRun_SimpleStringFlags(const char *code, void *flags);
FROM_PYTHON const char *Py_GetVersion(void);
FROM_PYTHON int Py_IsInitialized(void);
FROM_PYTHON void *PyImport_ImportModule(const char *name);
FROM_PYTHON void PyErr_Clear(void);

// Objects

// A PyMethodDef.
struct python_method {
    const char *name;
    void *(*function)(void *self, void *arguments, void *keywords);
    int flags;
    const char *documentation;
};

enum { TAKES_ARGUMENTS_AND_KEYWORDS = 3 };

FROM_PYTHON void Py_DecRef(void *object);
FROM_PYTHON void *PyObject_GetAttrString(void *object, const char *name);
FROM_PYTHON void *PyObject_Call(void *function, void *arguments, void *keywords);
FROM_PYTHON void *PyCFunction_NewEx(struct python_method *method, void *self, void *module);
FROM_PYTHON void *PyObject_CallMethod(void *object, const char *name, const char *format, ...);
FROM_PYTHON char *PyBytes_AsString(void *bytes);
FROM_PYTHON ssize_t PyUnicode_GetLength(void *string);
FROM_PYTHON uint32_t PyUnicode_ReadChar(void *string, ssize_t index);

// Frames

FROM_PYTHON void *PyEval_GetFrame(void);
FROM_PYTHON void *PyFrame_GetCode(void *frame);
FROM_PYTHON int PyFrame_GetLineNumber(void *frame);
FROM_PYTHON int PyCode_Addr2Line(void *code, int offset);
// This is null before Python 3.11.
FROM_PYTHON int PyCode_Addr2Location(void *code, int offset, int *line, int *column, int *end_line, int *end_column);

// Threads

FROM_PYTHON void *PyGILState_GetThisThreadState(void);
FROM_PYTHON int PyGILState_Ensure(void);
FROM_PYTHON void PyGILState_Release(int state);
FROM_PYTHON void *PyEval_SaveThread(void);
FROM_PYTHON void PyEval_RestoreThread(void *state);
// The first took the place of the second in Python 3.13.
FROM_PYTHON void *PyThreadState_GetUnchecked(void);
FROM_PYTHON void *_PyThreadState_UncheckedGet(void); // NOLINT(*-reserved-identifier)
