"""`english`, the starter model. The package has a seed of it, which first use grows into a bundle.

The seed is the bundle less what can be fetched or compiled: the encoder, the FSTs and the G2P
model. Its weights have half the precision, and its LM is packed. local/build_english.sh makes it.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.front_end import copy_encoder
from chainlab.bundle.graphs import write_graphs
from chainlab.bundle.lexicon import read_lexicon_of
from chainlab.bundle.manifest import (
    BUNDLED_GMM,
    BUNDLED_NETWORK,
    MANIFEST,
    STARTER_SEED,
    Bundle,
    write_manifest,
)
from chainlab.bundle.network import write_network
from chainlab.errors import ChainlabError
from chainlab.features.encoders.store import Description, stored_encoder
from chainlab.files.archives import unpack
from chainlab.files.text import read_entries, split_words
from chainlab.lang.lexicon import Pronunciation, write_lexicon
from chainlab.lang.lm.stored import adapted_model, read_ngrams
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.packing import pack_model, unpack_model

_LEXICON, _LM, _ENCODER = "lexicon.txt", "lm.npz", "encoder.json"
_AS_THEY_ARE = (
    *("tree", "0.trans_mdl", BUNDLED_GMM),
    *("lang/phones.txt", "lang/oov.txt", "g2p/cmudict.LICENSE"),
)


def grow(seed: Path, bundle: Path) -> None:
    """Fill the empty folder `bundle`."""
    _say(f"Preparing the starter model, once, in {bundle}")
    unpack(seed, bundle)
    manifest = json.loads((bundle / MANIFEST).read_bytes())
    copy_encoder(_same_encoder(Description.read(bundle)), bundle)
    rows = (split_words(line) for _, line in read_entries(bundle / _LEXICON))
    lexicon = [Pronunciation(word, tuple(phones)) for word, *phones in rows]
    write_graphs(bundle, lexicon, unpack_model(bundle / _LM), _say)
    for name in (_LEXICON, _LM, _ENCODER):
        (bundle / name).unlink()
    write_manifest(bundle, **manifest)


def write_seed(bundle: Bundle, seed: Path) -> None:
    """`bundle` has an encoder, and a lexicon from the CMU dictionary."""
    lang = bundle.file("lang")
    lexicon = read_lexicon_of(bundle)
    symbols = Symbols.of_lexicon(lexicon, Symbols.read(lang).unknown)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lexicons = shutil.ignore_patterns("align_lexicon.*")
        shutil.copytree(lang / "phones", folder / "lang/phones", ignore=lexicons)
        for name in _AS_THEY_ARE:
            shutil.copyfile(bundle.file(name), folder / name.removeprefix("g2p/"))
        shutil.copyfile(bundle.file(f"encoder/{_ENCODER}"), folder / _ENCODER)
        write_lexicon(folder / _LEXICON, lexicon)
        pack_model(folder / _LM, adapted_model(read_ngrams(lang, symbols), symbols, (), ()))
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
    write_network(stored, folder)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def _same_encoder(wanted: Description) -> Path:
    folder = stored_encoder(wanted.source, wanted.layers)
    found = Description.read(folder)
    if found.digest != wanted.digest and found.revision != wanted.revision:
        raise ChainlabError(
            f"the starter model was trained on revision {wanted.revision} of {wanted.source}, but "
            f"{folder} has {found.revision}, with other weights; upgrade chainlab"
        )
    return folder


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


if __name__ == "__main__":
    write_seed(Bundle.open(Path(sys.argv[1])), STARTER_SEED)
