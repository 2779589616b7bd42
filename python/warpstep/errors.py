"""What the package raises."""


class Error(Exception):
    """warpstep has turned something down, or cannot be run. The message says why."""


class ProgramEnded(Error):
    """The program has ended, and what was asked for needs it."""


class Timeout(Error):
    """warpstep took longer than it was allowed."""


class UnwrittenWarning(UserWarning):
    """An array has elements that the program has never written, so their values mean nothing."""
