"""Has the bug that its second argument names."""

import ctypes
import functools
import multiprocessing
import sys
import threading
import unittest.mock

from frames_extension import load

extension = load()


def overrun():
    # The standard library's frames lie between this one and CUDA.
    short = unittest.mock.Mock(wraps=extension.allocate)(8)  # @allocate
    extension.launch(short, 9)  # @overrun
    extension.release(short)


def double_free():
    memory = extension.allocate(8)
    extension.release(memory)  # @free
    extension.release(memory)  # @free-again


def wrapped_double_free():
    unittest.mock.Mock(wraps=double_free)()  # @wrapped


def generated_launcher():
    launcher = eval("lambda memory: extension.launch(memory, 9)")
    unittest.mock.Mock(wraps=launcher)(extension.allocate(8))  # @generated


def late_launch():
    memory = extension.allocate(32)
    extension.launch_later(ctypes.c_void_p(memory))  # @late
    extension.let_go()


def reused_code():
    # Each function is freed before the next is made, which then gets its addresses.
    for number in range(1, 41):
        scope = {"extension": extension}
        exec(compile("\n" * number + "extension.allocate(1)", f"generated{number}.py", "exec"), scope)


def child():
    process = multiprocessing.get_context("spawn").Process(target=overrun)
    process.start()
    process.join()


def backward():
    """Does what PyTorch does: the caller waits in one function, while a thread that is named so does the work."""
    def work():
        ctypes.CDLL(None).prctl(15, b"pt_autograd_0")
        unittest.mock.Mock(wraps=extension.launch)(short, 9)  # @work

    def run_backward():
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()

    from warpstep.agent import autograd
    module = unittest.mock.Mock(_engine_run_backward=functools.partial(run_backward))
    autograd.adapt(module)

    short = extension.allocate(8)
    module._engine_run_backward()  # @backward


if __name__ == "__main__":
    globals()[sys.argv[2]]()  # @main
