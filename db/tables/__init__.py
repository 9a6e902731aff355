"""The catalog's tables. A change here needs a migration, and a test says when one is missing.

Dates are naive: UTC, or for a recording whose zone is unknown, its own clock.
"""

from importlib import import_module
from pkgutil import iter_modules

# Tables name each other in their foreign keys, so they are all loaded together.
for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)
