"""Every module imports. `.ci/lowest` runs this on the oldest libraries that we allow."""

import importlib
import pkgutil

import pytest


@pytest.mark.parametrize("package", ["schemas", "agents", "streams", "gistline"])
def test_every_module_imports(package):
    missing = set()
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        try:
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            missing.add(error.name)
    assert missing <= {"torch"}, "only training may need a library that is not installed"
