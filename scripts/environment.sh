# Sourced from the project's root: finds the tools that prepare.sh installs or that are off the PATH.
for folder in /usr/local/cuda/bin "$PWD/build/toolkit/bin"; do
    if ! command -v nvcc >/dev/null && [ -x "$folder/nvcc" ]; then
        PATH="$folder:$PATH"
    fi
done
if [ -x build/node/bin/node ]; then
    PATH="$PWD/build/node/bin:$PATH"
fi
# The distribution's packages are for its own Python, which need not be the first on the PATH.
PYTHON=python3
if ! python3 -c 'import pytest, xdist, pexpect' 2>/dev/null && [ -x /usr/bin/python3 ]; then
    PYTHON=/usr/bin/python3
fi
export PATH PYTHON
