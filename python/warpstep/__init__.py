"""Drives warpstep, a debugger for CUDA kernels, from a script. docs/python-api.md is the manual.

    with warpstep.Session("./app") as session:
        session.break_at("kernel.cu:18", condition="row == 3")
        session.run()
        tile = session.array("tile")

Every interpreter under warpstep imports this module for its agent, so it imports nothing until a name is used.
It is thus there before pytest, which would warn of that but for this word: PYTEST_DONT_REWRITE
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from warpstep.errors import Error, ProgramEnded, Timeout, UnwrittenWarning
    from warpstep.scripting.frames import Frame, Value
    from warpstep.scripting.records import Breakpoint, Finding, Focus, Stop
    from warpstep.scripting.session import Session

__all__ = ["Breakpoint", "Error", "Finding", "Focus", "Frame", "ProgramEnded", "Session", "Stop", "Timeout",
           "UnwrittenWarning", "Value"]

if not TYPE_CHECKING:
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'warpstep' has no attribute {name!r}")

        from warpstep import errors
        from warpstep.scripting import frames, records, session
        return next(getattr(module, name) for module in (errors, frames, records, session) if hasattr(module, name))

    def __dir__():
        return __all__
