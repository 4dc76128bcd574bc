"""mypy cannot see into `.sql` files, so these check that code and queries agree."""

import importlib
import inspect
import pkgutil
import re

import airside_store


def test_every_query_is_called_and_every_call_has_its_query():
    mismatches = {}
    for found in pkgutil.walk_packages(airside_store.__path__, "airside_store."):
        module = importlib.import_module(found.name)
        if hasattr(module, "sql"):
            source = inspect.getsource(module)
            defined = {name for name in module.sql.available_queries if not name.endswith("_cursor")}
            called = set(re.findall(r"(?<![\w.])sql\.(\w+)", source))
            unused = set() if "getattr(sql" in source else defined - called
            if missing_or_unused := (called - defined) | unused:
                mismatches[found.name] = missing_or_unused
    assert mismatches == {}
