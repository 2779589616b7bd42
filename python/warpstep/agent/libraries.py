"""Calls each library's adapter just after the library has been imported."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Each row has a library's module, the agent's module whose `adapt` is then called with it, and what is lost if that
# fails. An adapter checks all that it relies on before it changes anything.
ADAPTERS: list[tuple[str, str, str]] = [
    ("cupy._core", "cupy_accelerators", "its reductions may need CUPY_ACCELERATORS to be set to nothing"),
    ("cupy.cuda.compiler", "cupy_kernels", "the kernels in its cache have no PTX, and others may show no source"),
    ("numba.cuda.dispatcher", "numba_kernels", "its kernels need debug=True and opt=False to have lines"),
    ("numba.cuda.dispatcher", "numba_variables", "its kernels show few variables"),
    ("torch", "torch_kernels", "the kernels in its cache have no PTX"),
    ("torch.cuda.jiterator", "torch_jiterator", "the jiterator's kernels show their source only on a first run"),
    ("torch.utils.cpp_extension", "torch_extensions", "an extension needs -G in its extra_cuda_cflags"),
    ("torch", "torch_tensors", "an overrun from one tensor into the next is not found"),
    ("cupy", "cupy_arrays", "an overrun from one array into the next is not found"),
    ("numba.cuda.cudadrv.devicearray", "numba_arrays", "its arrays are named by size alone"),
    ("torch.autograd", "autograd", "the launches of a backward pass have no Python line"),
    ("triton", "triton_caches", "it runs as it would alone, and its kernels show no variables"),
    ("triton", "triton_driver", "it needs PyTorch and NVIDIA's driver"),
    ("triton", "triton_tuning", "its autotuning may be slow, and can stop at breakpoints"),
    ("triton", "triton_launches", "its kernels show no variables"),
    ("pytest", "pytest_loading", "findings do not fail their tests"),
    ("torch._inductor.runtime.cache_dir_utils", "inductor_caches", "torch.compile uses the user's cache"),
    ("torch._inductor.runtime.triton_heuristics", "inductor_tuning", "torch.compile's autotuning may be slow"),
    ("torch._inductor.runtime.triton_heuristics", "inductor_launches", "torch.compile's kernels show no variables"),
    ("torch._inductor.scheduler", "inductor_scheduling", "kernels that torch.compile only tries out can stop"),
]


def adapt(module: ModuleType) -> None:
    for watched, adapter, loss in ADAPTERS:
        if watched != module.__name__:
            continue
        try:
            __import__(f"warpstep.agent.{adapter}", fromlist=["adapt"]).adapt(module)
        except Exception as error:
            from warpstep.agent import link
            link.notice_of_unknown_version(watched, loss, error)


class AdaptingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.loader
        if module.__spec__:
            module.__spec__.loader = self.loader

        self.loader.exec_module(module)
        adapt(module)


class AdaptingFinder:
    """Lets the other finders find a watched module, and wraps the loader that they choose."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if all(name != watched for watched, _, _ in ADAPTERS):
            return None

        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec and spec.loader:
                spec.loader = AdaptingLoader(spec.loader)  # type: ignore[assignment]
            if spec:
                return spec
        return None


def watch() -> None:
    sys.meta_path.insert(0, AdaptingFinder())

    # A site's own start-up may have imported some already.
    for name in dict.fromkeys(watched for watched, _, _ in ADAPTERS):
        if name in sys.modules:
            adapt(sys.modules[name])
