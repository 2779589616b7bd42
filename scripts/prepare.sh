#!/usr/bin/env bash
# Installs what is missing for the named jobs (see the cases below), and says what it installs.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/environment.sh

missing=()

# need PACKAGE COMMAND...: the package is wanted unless the command succeeds.
need() {
    "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

can_install() {
    command -v apt-get >/dev/null && { [ "$(id -u)" = 0 ] || command -v sudo >/dev/null; }
}

install_packages() {
    if ! can_install; then
        echo "Install these packages, or your distribution's equivalents, and try again: $*" >&2
        exit 1
    fi
    echo "Installing with apt-get: $*"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_toolkit FOLDER PACKAGE...
conda_toolkit() {
    echo "Installing from conda-forge into $1: ${*:2}"
    "$(conda_client)" create -y -q -p "$PWD/$1" --override-channels -c conda-forge "${@:2}" >/dev/null
}

get_nvcc() {
    if command -v nvcc >/dev/null; then
        return
    elif conda_client >/dev/null; then
        conda_toolkit build/toolkit cuda-version=13.0 cuda-nvcc cuda-cudart-dev cuda-cudart-static cuda-cccl \
            cuda-driver-dev cuda-nvrtc-dev
    elif can_install && as_root apt-get update -qq && apt-cache policy nvidia-cuda-toolkit | grep -q 'Candidate: [0-9]'; then
        install_packages nvidia-cuda-toolkit
    else
        echo "nvcc is missing. It needs no GPU. Install micromamba or conda and try again; or enable your" >&2
        echo "distribution's non-free (Debian) or multiverse (Ubuntu) packages; or install NVIDIA's CUDA toolkit." >&2
        exit 1
    fi
}

# Only the headers are wanted.
get_cutlass() {
    if [ -d "${CUTLASS_INCLUDE:-build/cutlass/include}/cute" ]; then
        return
    elif ! conda_client >/dev/null; then
        echo "CUTLASS is missing. Install micromamba or conda, or set CUTLASS_INCLUDE to its include folder." >&2
        exit 1
    fi
    conda_toolkit build/cutlass --no-deps cutlass=4.3.5
}

# Kokkos and PyTorch's headers are unpacked and not installed, since they would bring gigabytes of other packages.
get_packages() {
    [ ! -d build/packages/usr ] || return 0
    if ! can_install; then
        echo "These tests need Debian's packages of Kokkos and PyTorch, and so apt-get." >&2
        exit 1
    fi

    echo "Unpacking Kokkos and PyTorch's headers into build/packages"
    as_root apt-get update -qq
    local kokkos downloads
    kokkos=$(apt-cache depends libtrilinos-kokkos-dev | grep -o 'libtrilinos-kokkos-[0-9.]*$')
    downloads=$(mktemp -d)
    chmod a+rwx "$downloads"
    (cd "$downloads" && apt-get download -qq libtrilinos-kokkos-dev "$kokkos" libtorch-dev)

    mkdir -p build/packages
    for package in "$downloads"/*.deb; do
        dpkg-deb --extract "$package" build/packages
    done
    rm -r "$downloads"
}

# CuPy's package insists on a driver, which warpstep stands in for.
get_python_libraries() {
    [ ! -x build/python/bin/pytest ] || return 0
    CONDA_OVERRIDE_CUDA=13.0 conda_toolkit build/python python=3.12 cuda-version=13.0 triton=3.6.0 cupy-core=14.0.1 \
        numba=0.68 cuda-nvrtc cuda-cudart-dev cuda-cccl cuda-nvcc-impl pytest
}

# Python for Windows comes with PDBs that Microsoft's linker wrote. It is not installed, since that would damage them
# by rewriting the paths in them.
get_msvc_pdbs() {
    [ ! -d build/msvc-pdbs ] || return 0
    echo "Downloading Python for Windows from conda-forge into build/msvc-pdbs, for its PDBs"
    CONDA_PKGS_DIRS=$PWD/build/msvc-pdbs CONDA_SUBDIR=win-64 "$(conda_client)" create -y -q -p "$PWD/build/msvc-pdbs/unused" \
        --override-channels -c conda-forge --download-only --no-deps python=3.12.14 >/dev/null
}

has_node() {
    command -v npm >/dev/null && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'
}

get_node() {
    if ! has_node && conda_client >/dev/null; then
        conda_toolkit build/node nodejs=22
        . scripts/environment.sh
    fi
    has_node || install_packages nodejs npm
    if ! has_node; then
        echo "The extension needs Node.js 20 or later. Install it, or micromamba or conda, and try again." >&2
        exit 1
    fi
    if [ editors/vscode/package-lock.json -nt editors/vscode/node_modules/.package-lock.json ]; then
        echo "Installing with npm into editors/vscode/node_modules"
        npm --prefix editors/vscode ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
    fi
}

for job in "$@"; do
    case $job in
    build)
        need gcc command -v cc
        need g++ command -v c++
        need cmake command -v cmake
        need pkg-config command -v pkg-config
        for library in libdw libelf libzstd liblz4 libedit libpng; do
            need "$library-dev" pkg-config --exists "$library"
        done
        need libiberty-dev test -f /usr/include/libiberty/demangle.h
        need zlib1g-dev pkg-config --exists zlib
        need libexpat1-dev pkg-config --exists expat
        need libjansson-dev pkg-config --exists jansson
        ;;
    unit) need libcmocka-dev pkg-config --exists cmocka ;;
    test)
        for module in pytest pexpect numpy; do
            need "python3-$module" "$PYTHON" -c "import $module"
        done
        need gdb command -v gdb
        need procps command -v ps
        need python3-pytest-xdist "$PYTHON" -c "import xdist"
        need openmpi-bin command -v mpirun
        need libopenblas0-pthread "$PYTHON" -c "import ctypes; ctypes.CDLL('libopenblas.so.0')"
        ;;
    lint)
        # Other versions lay code out differently.
        need clang-format-14 command -v clang-format-14
        need clang-tidy-14 command -v clang-tidy-14
        need opencl-c-headers test -e /usr/include/CL/cl.h
        for tool in flake8 mypy shellcheck; do
            need "$tool" test -x "/usr/bin/$tool"
        done
        ;;
    fuzz)
        need clang-14 command -v clang-14
        need zstd command -v zstd
        need libclang-rt-14-dev compgen -G '/usr/lib/llvm-14/lib/clang/*/lib/linux/libclang_rt.fuzzer-x86_64.a'
        ;;
    mingw) need gcc-mingw-w64-x86-64-posix command -v x86_64-w64-mingw32-gcc-posix ;;
    windows)
        # clang compiles the tests' host code, because mingw's own compiler cannot write a PDB.
        need g++-mingw-w64-x86-64-posix command -v x86_64-w64-mingw32-g++-posix
        need clang-14 command -v clang++-14
        need lld-14 command -v ld.lld-14
        need llvm-14 command -v llvm-pdbutil-14
        need wine command -v wine
        need wine64 command -v wine
        ;;
    nvcc) get_nvcc ;;
    gdb) need gdb command -v gdb ;;
    node) get_node ;;
    vscode)
        need chromium command -v "${CHROMIUM:-chromium}"
        [ -x build/code-server/bin/code-server ] || conda_toolkit build/code-server code-server
        ;;
    pdbs) get_msvc_pdbs ;;
    cutlass) get_cutlass ;;
    packages) get_packages ;;
    python) get_python_libraries ;;
    cuda12) [ -x build/cuda12/bin/nvcc ] || conda_toolkit build/cuda12 cuda-version=12.4 cuda-nvcc cuda-cudart-static ;;
    esac
done
[ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
