"""Packs a bundle as the starter model's seed, which `bundle/starter.py` describes.

usage: python -m chainlab.bundling.seed BUNDLE
"""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from chainlab.bundle.front_end import ENCODER
from chainlab.bundle.lexicon import read_lexicon_of
from chainlab.bundle.manifest import BUNDLED_GMM, BUNDLED_NETWORK, Bundle, write_manifest
from chainlab.bundle.opening import STARTER_SEED, open_bundle
from chainlab.bundle.starter import LEXICON, LM
from chainlab.features.encoder import DESCRIPTION
from chainlab.lang.lexicon import write_lexicon
from chainlab.lang.lm.stored import adapted_model, read_ngrams
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.packing import pack_model
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint

_AS_THEY_ARE = (
    *("network.onnx", "network.weights", "tree", "0.trans_mdl", BUNDLED_GMM),
    *("lang/phones.txt", "lang/oov.txt", "g2p/cmudict.LICENSE", f"{ENCODER}/{DESCRIPTION}"),
)


def write_seed(bundle: Bundle, seed: Path) -> None:
    """`bundle` has an encoder, and a lexicon from the CMU dictionary."""
    lang = bundle.file("lang")
    lexicon = read_lexicon_of(bundle)
    symbols = Symbols.of_lexicon(lexicon, Symbols.read(lang).unknown)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lexicons = shutil.ignore_patterns("align_lexicon.*")
        shutil.copytree(lang / "phones", folder / "lang/phones", ignore=lexicons)
        (folder / ENCODER).mkdir()
        for name in _AS_THEY_ARE:
            shutil.copyfile(bundle.file(name), folder / name.removeprefix("g2p/"))
        write_lexicon(folder / LEXICON, lexicon)
        pack_model(folder / LM, adapted_model(read_ngrams(lang, symbols), symbols, (), ()))
        _write_halved(bundle.file(BUNDLED_NETWORK), folder)
        write_manifest(folder, **bundle.manifest)
        with tarfile.open(seed, "w:xz", preset=9) as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=_anonymous)


def _write_halved(network: Path, folder: Path) -> None:
    """Batch norm's variances may be too large for half precision, so only matrices are halved."""
    stored = load_checkpoint(network)
    weights = stored["state_dict"].items()
    stored["state_dict"] = {name: each.half() if each.ndim > 1 else each for name, each in weights}
    save_checkpoint(folder / BUNDLED_NETWORK, stored)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    write_seed(open_bundle(Path(sys.argv[1])), STARTER_SEED)
