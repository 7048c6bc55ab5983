"""Finds Kaldi's programs: under `$KALDI_ROOT`, or installed from conda-forge into the cache."""

import os
import shutil
import sys
from pathlib import Path

from chainlab.errors import ChainlabError, require_extra
from chainlab.files.cache import cache_dir, cached

# Without the build string, a CUDA build of several gigabytes may be chosen.
_KALDI = "kaldi ==5.5.1172 cpu*"
_REQUIRED_PROGRAM = "nnet3-chain-get-egs"


def program_path() -> str:
    """Kaldi's and OpenFst's folders in the form of PATH. Kaldi is installed if it is missing."""
    root = os.environ.get("KALDI_ROOT")
    if not root:
        return str(cached("kaldi-5.5.1172", _install) / "bin")
    layouts = ("src/*bin", "tools/openfst/bin", "bin")
    folders = [folder for layout in layouts for folder in sorted(Path(root).glob(layout))]
    path = os.pathsep.join(str(folder.absolute()) for folder in folders)
    if not shutil.which(_REQUIRED_PROGRAM, path=path):
        raise ChainlabError(
            f"KALDI_ROOT is {root}, which has no {_REQUIRED_PROGRAM} in src/chainbin or bin. "
            "Build Kaldi there, or unset KALDI_ROOT to have Kaldi installed."
        )
    return path


def find_program(name: str) -> str:
    """A Kaldi program: the one on PATH if there is one."""
    found = shutil.which(name) or shutil.which(name, path=program_path())
    if not found:
        raise ChainlabError(f"Kaldi's {name} was not found; check KALDI_ROOT, or unset it")
    return found


def _install(prefix: Path) -> None:
    require_extra("train", "rattler", needer="fetching Kaldi")
    import asyncio

    import rattler

    channel = os.environ.get("CHAINLAB_CONDA_CHANNEL") or "conda-forge"

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=cache_dir() / "conda" / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve([channel], [_KALDI], gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir() / "conda", show_progress=False)

    print(f"Installing Kaldi from {channel} into {prefix}", file=sys.stderr)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's exceptions share no narrower base
        raise ChainlabError(
            f"could not install Kaldi from {channel}: {error}\n"
            "Check the network; or set CHAINLAB_CONDA_CHANNEL to a mirror of conda-forge, "
            "or KALDI_ROOT to a Kaldi that you have."
        ) from error
