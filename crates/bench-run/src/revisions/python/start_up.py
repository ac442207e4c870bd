"""Each interpreter of a side imports this as it starts."""

import os
import site
import sys


def start(users_root: str, checkout: str, import_roots: "list[str]", site_folders: "list[str]") -> None:
    """Adds the user's packages after the side's own, and turns their editable installs to this checkout."""

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        is_users = (real + "/").startswith(users_root + "/") and "-packages" not in real[len(users_root) :]
        return checkout + real[len(users_root) :] if is_users else path

    sys.path.extend(root for root in import_roots if root not in sys.path)
    own = len(sys.path)
    for folder in site_folders:
        site.addsitedir(folder)
    sys.path[own:] = [moved(path) for path in sys.path[own:]]

    # The finders that setuptools writes.
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__"):
            packages, namespaces = getattr(finder, "MAPPING", {}), getattr(finder, "NAMESPACES", {})
            packages.update({package: moved(path) for package, path in packages.items()})
            namespaces.update({package: [moved(path) for path in paths] for package, paths in namespaces.items()})
