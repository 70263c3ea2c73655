# SPDX-License-Identifier: MIT
"""Builds the extension with libpoolmem's sources, which is why it needs the whole checkout."""

import re
from pathlib import Path

from setuptools import Extension, setup  # type: ignore[import]

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def files(*patterns: str) -> list[str]:
    return sorted(str(path) for pattern in patterns for path in ROOT.glob(pattern))


setup(
    version=re.findall(r"^VERSION = (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[0],
    ext_modules=[
        Extension(
            "poolmem._native",
            sources=files("userlib/python/native/*.c", "userlib/src/**/*.c"),
            depends=files("userlib/**/*.h", "uapi/**/*.h"),
            include_dirs=files("uapi", "userlib/include"),
            define_macros=[("_GNU_SOURCE", None)],
            extra_link_args=[f"-Wl,--version-script={HERE}/native/exports.map"],
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
