"""Compiles the binding against the Kaldi at $KALDI_ROOT. Run it by local/build_kaldi_pybind.sh."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from pybind11.setup_helpers import Pybind11Extension, build_ext
from setuptools import setup

KALDI_LIBRARIES = ["nnet3", "chain", "cudamatrix", "fstext", "util", "matrix", "base"]
CXX_RUNTIME = "libstdc++.so.6"


class Kaldi(NamedTuple):
    include_dirs: list[Path]
    library_dirs: list[Path]
    openfst_name: str
    """A name with OpenFst's version in it. Kaldi's headers must be told that; OpenFst's don't."""


def find_kaldi() -> Kaldi:
    root = Path(os.environ.get("KALDI_ROOT", "")).resolve()
    if (root / "include/kaldi/chain").is_dir():
        record = next(root.glob("conda-meta/openfst-*.json"), root)
        return Kaldi([root / "include/kaldi", root / "include"], [root / "lib"], record.name)
    if (root / "src/lib/libkaldi-chain.so").exists():
        openfst = (root / "tools/openfst").resolve()
        return Kaldi(
            [root / "src", openfst / "include"], [root / "src/lib", openfst / "lib"], openfst.name
        )
    raise SystemExit(
        f"{root}: set KALDI_ROOT to a conda prefix with Kaldi in it, "
        "or to a Kaldi source tree that was built after `configure --shared`"
    )


def openfst_version(kaldi: Kaldi) -> int:
    match = re.search(r"openfst-(\d+)\.(\d+)\.(\d+)", kaldi.openfst_name)
    if not match:
        raise SystemExit(f"cannot tell the version of Kaldi's OpenFst from {kaldi.openfst_name!r}")
    major, minor, patch = map(int, match.groups())
    return 10000 * major + 100 * minor + patch


def newer_cxx_runtime(kaldi: Kaldi, compiler: str) -> Path | None:
    """The libstdc++ that came with Kaldi, if it is newer than the system's."""

    def version(library: Path) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", library.resolve().name)]

    system = subprocess.check_output([compiler, f"-print-file-name={CXX_RUNTIME}"], text=True)
    bundled = kaldi.library_dirs[0] / CXX_RUNTIME
    if bundled.exists() and version(bundled) > version(Path(system.strip())):
        return bundled
    return None


class BuildWithRuntime(build_ext):
    """Adds a start-up file that loads Kaldi's libstdc++ before anything loads the system's.

    A process holds one libstdc++, the first to be asked for. If torch or NumPy asks first, it is
    the system's, which may be too old for Kaldi. The newer one serves them all.
    """

    def build_extensions(self) -> None:
        super().build_extensions()
        if runtime := newer_cxx_runtime(kaldi, self.compiler.compiler_cxx[0]):
            path = ascii(str(runtime))
            line = f"import os, _ctypes; os.path.exists({path}) and _ctypes.dlopen({path})\n"
            Path(self.build_lib, "kaldi_pybind_runtime.pth").write_text(line)


kaldi = find_kaldi()
extension = Pybind11Extension(
    "kaldi_pybind",
    ["kaldi_pybind.cc"],
    cxx_std=17,
    define_macros=[
        ("OPENFST_VER", str(openfst_version(kaldi))),
        ("BUILD_STAMP", '"{}"'.format(os.environ.get("KALDI_PYBIND_STAMP", ""))),
    ],
    # The work is done inside Kaldi's libraries: optimising this glue would only slow the build.
    extra_compile_args=["-O0", *(f"-isystem{path}" for path in kaldi.include_dirs)],
    libraries=[*(f"kaldi-{name}" for name in KALDI_LIBRARIES), "fst"],
    library_dirs=[str(path) for path in kaldi.library_dirs],
    runtime_library_dirs=[str(path) for path in kaldi.library_dirs],
)
setup(ext_modules=[extension], cmdclass={"build_ext": BuildWithRuntime})
