"""The part of warpstep that runs inside a Python program, and adapts its CUDA libraries as they are imported.

It starts in every interpreter that runs under warpstep. Until a library is imported it loads only modules that Python
has loaded already, so that it is quick and cannot take the place of a user's module of the same name.
"""

import _thread

# `threading` cannot be asked later, since before Python 3.13 it takes whichever thread imports it for the main one.
MAIN_THREAD = _thread.get_ident()
