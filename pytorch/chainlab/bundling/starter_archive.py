"""Packs a bundle as the starter model's archive, which `bundle/starter.py` describes.

usage: python -m chainlab.bundling.starter_archive BUNDLE NOTICES
"""

import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto

from chainlab.bundle.front_end import ENCODER
from chainlab.bundle.lexicon import read_lexicon_of
from chainlab.bundle.manifest import BUNDLED_GMM, BUNDLED_NETWORK, Bundle, write_manifest
from chainlab.bundle.opening import STARTER_ARCHIVE, open_bundle
from chainlab.bundle.starter import LM, STRESSED_LEXICON
from chainlab.bundling.small_g2p import small_g2p
from chainlab.features.encoder import DESCRIPTION
from chainlab.lang.cmudict import copy_cmudict, read_cmudict
from chainlab.lang.directory import without_position
from chainlab.lang.lexicon import Pronunciation, write_lexicon
from chainlab.lang.lm.stored import adapted_model, read_ngrams
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.packing import pack_model
from chainlab.lang.pronouncer import BUNDLED_G2P, cmudict_examples
from chainlab.lang.stress import stressed_like, without_stress
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import load_model, save_model
from chainlab.text.g2p import G2p
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint

_AS_THEY_ARE = (
    *("tree", "0.trans_mdl", BUNDLED_GMM),
    *("lang/phones.txt", "lang/oov.txt", f"{ENCODER}/{DESCRIPTION}"),
)


def write_archive(bundle: Bundle, notices: Path, archive: Path) -> None:
    """`bundle` has an encoder, and a lexicon from the CMU dictionary."""
    lang, lexicon = bundle.file("lang"), read_lexicon_of(bundle)
    symbols = Symbols.of_lexicon(lexicon, Symbols.read(lang).unknown)
    g2p = small_g2p(cmudict_examples(stressed=True))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copytree(lang / "phones", folder / "lang/phones")
        shutil.copyfile(notices, folder / "lang/LICENSES.txt")
        (folder / ENCODER).mkdir()
        for name in _AS_THEY_ARE:
            shutil.copyfile(bundle.file(name), folder / name)
        g2p.save(folder / BUNDLED_G2P, packed=False)  # the archive packs it better
        copy_cmudict(folder / BUNDLED_G2P)
        write_lexicon(folder / STRESSED_LEXICON, sorted(_with_stress(lexicon, g2p)))
        pack_model(folder / LM, adapted_model(read_ngrams(lang, symbols), symbols, (), ()))
        _write_halved(bundle.file(BUNDLED_NETWORK), folder)
        _write_rounded(bundle.file(NETWORK), folder)
        write_manifest(folder, **bundle.manifest)
        with tarfile.open(archive, "w:xz", preset=9) as tar:
            for path in sorted(folder.iterdir()):
                tar.add(path, path.name, filter=_anonymous)


def _with_stress(lexicon: Sequence[Pronunciation], g2p: G2p) -> Iterator[Pronunciation]:
    """As CMUdict marks it, which may be in several ways, or else as `g2p` guesses it."""
    listed = read_cmudict(stressed=True)
    guesses = g2p.guess({entry.word for entry in lexicon} - listed.keys())
    for word, placed in lexicon:
        phones = tuple(map(without_position, placed))
        ways = [way for way in listed.get(word, ()) if without_stress(way) == phones]
        for way in ways or [stressed_like(phones, guesses.get(word, ()))]:
            yield Pronunciation(word, way)


def _write_rounded(network: Path, folder: Path) -> None:
    """Matrices that are rounded to half precision compress to about half their size."""
    model = load_model(network)
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and sum(size > 1 for size in tensor.dims) > 1:
            values = np.frombuffer(tensor.raw_data, np.float32)
            tensor.raw_data = values.astype(np.float16).astype(np.float32).tobytes()
    save_model(model, folder / NETWORK)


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
    write_archive(open_bundle(Path(sys.argv[1])), Path(sys.argv[2]), STARTER_ARCHIVE)
