"""Gives pytest warpstep's plugin, whether or not the package is installed."""

from __future__ import annotations

from types import ModuleType
from typing import Any

OLDEST_PYTEST = 7


# PYTEST_PLUGINS would do the same, but it would reach children that have no agent, and so cannot import the plugin.
def adapt(pytest: ModuleType) -> None:
    if pytest.version_tuple[0] < OLDEST_PYTEST:
        raise NotImplementedError(f"the plugin needs pytest {OLDEST_PYTEST} or later")

    manager_class = pytest.PytestPluginManager
    consider_env = manager_class.consider_env
    import_plugin = manager_class.import_plugin

    def consider_env_and_warpstep(manager: Any) -> None:
        consider_env(manager)
        import_plugin(manager, "warpstep.pytest_plugin")

    manager_class.consider_env = consider_env_and_warpstep
