"""Runs in the user's interpreter. With no arguments it describes that; otherwise it makes a side's environment."""
# ruff: noqa: E402

import sys

# The project's own modules must not stand in for the standard ones.
sys.path = [folder for folder in sys.path if folder]

import os
import site
import sysconfig
import venv
from pathlib import Path


def site_folders() -> "list[str]":
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [folder for folder in own + site.getsitepackages() if os.path.isdir(folder)]


def script_folders() -> "list[Path]":
    own = [Path(site.getuserbase(), "bin")] if site.ENABLE_USER_SITE else []
    return [folder for folder in [*own, Path(sysconfig.get_path("scripts"))] if folder.is_dir()]


def is_this_interpreter(word: bytes) -> bool:
    path, own = Path(os.fsdecode(word)), Path(sys.executable)
    return path.name.startswith(("python", "pypy")) and path.parent.resolve() == own.parent.resolve()


def body_of(script: Path) -> "bytes | None":
    """What follows the lines that start this interpreter, if the script has them."""
    if not script.is_file() or not os.access(script, os.R_OK):
        return None
    with script.open("rb") as file:
        first = file.readline(4096)
        if first.startswith(b"#!") and is_this_interpreter((first[2:].split() or [b""])[0]):
            return file.read()
        # Installers write this where the path is long, or has a space.
        if first == b"#!/bin/sh\n" and os.fsencode(Path(sys.executable).parent) in file.readline(4096):
            return file.read() if file.readline(16) == b"' '''\n" else None
    return None


def create(module: str, start_up: str, environment: str, users_root: str, checkout: str, *import_roots: str) -> None:
    venv.EnvBuilder(symlinks=True).create(environment)
    (packages,) = Path(environment).glob("lib/*/site-packages")
    call = f"start({users_root!r}, {checkout!r}, {list(import_roots)!r}, {site_folders()!r})"
    (packages / f"{module}.py").write_text(f"{start_up}\n{call}\n", encoding="utf-8")
    # After the .pth files of whatever the build installs.
    (packages / "zz_bench.pth").write_text(f"import {module}\n", encoding="utf-8")

    # The user's scripts, pip above all, must work on this environment and not on the user's.
    programs = Path(environment, "bin")
    python = os.fsencode(programs / "python")
    first_line = b"#!" + (python if len(python.split()) == 1 and len(python) < 120 else b"/usr/bin/env python")
    pip = b"import runpy\nrunpy.run_module('pip', run_name='__main__')\n"
    scripts = [(name, pip) for name in ("pip", "pip3", f"pip3.{sys.version_info.minor}")]
    scripts += [
        (path.name, body) for folder in script_folders() for path in folder.iterdir() if (body := body_of(path))
    ]
    for name, body in scripts:
        if not os.path.lexists(programs / name):
            (programs / name).write_bytes(first_line + b"\n" + body)
            (programs / name).chmod(0o755)


if len(sys.argv) > 1:
    create(*sys.argv[1:])
else:
    installed = [sorted(set(os.listdir(folder)) - {"__pycache__"}) for folder in site_folders()]
    print(sys.executable, sys.prefix, sys.version_info, installed, sep="\n")
