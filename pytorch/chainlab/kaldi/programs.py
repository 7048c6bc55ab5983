"""Finds Kaldi's programs: under `$KALDI_ROOT`, or installed from conda-forge into the cache."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from chainlab.errors import ChainlabError, require_extra
from chainlab.files.cache import cache_dir, cached

# Without the build string, a CUDA build of several gigabytes may be chosen.
_KALDI = "kaldi ==5.5.1172 cpu*"
_OPENGRM = "ngram ==1.3.17"
_REQUIRED_PROGRAM = "nnet3-chain-get-egs"


def program_path() -> str:
    """Kaldi's, OpenFst's and OpenGrm's folders in the form of PATH, installing what is missing."""
    root = os.environ.get("KALDI_ROOT")
    if not root:
        return str(cached("kaldi-5.5.1172", partial(_install, [_KALDI, _OPENGRM])) / "bin")
    layouts = ("src/*bin", "tools/openfst/bin", "bin")
    folders = [folder for layout in layouts for folder in sorted(Path(root).glob(layout))]
    path = os.pathsep.join(str(folder.absolute()) for folder in folders)
    if not shutil.which(_REQUIRED_PROGRAM, path=path):
        raise ChainlabError(
            f"KALDI_ROOT is {root}, which has no {_REQUIRED_PROGRAM} in src/chainbin or bin. "
            "Build Kaldi there, or unset KALDI_ROOT to have Kaldi installed."
        )
    if not shutil.which("ngramcount", path=path):
        path += f"{os.pathsep}{cached('opengrm-1.3.17', partial(_install, [_OPENGRM])) / 'bin'}"
    return path


def find_program(name: str) -> str:
    """A Kaldi program: the one on PATH if there is one."""
    found = shutil.which(name) or shutil.which(name, path=program_path())
    if not found:
        raise ChainlabError(f"Kaldi's {name} was not found; check KALDI_ROOT, or unset it")
    return found


def _install(specs: list[str], prefix: Path) -> None:
    require_extra("train", "rattler", needer="fetching Kaldi")
    import asyncio

    import rattler

    channel = os.environ.get("CHAINLAB_CONDA_CHANNEL") or "conda-forge"

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=cache_dir() / "conda" / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve([channel], specs, gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir() / "conda", show_progress=False)

    names = " and ".join(spec.split()[0] for spec in specs)
    print(f"Installing {names} from {channel} into {prefix}", file=sys.stderr)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's exceptions share no narrower base
        raise ChainlabError(
            f"could not install {names} from {channel}: {error}\n"
            "Check the network; or set CHAINLAB_CONDA_CHANNEL to a mirror of conda-forge, "
            "or KALDI_ROOT to a Kaldi that you have."
        ) from error
