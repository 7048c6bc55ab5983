"""Network output for a data directory, read and written through Kaldi's own table programs."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from chainlab.errors import InputError
from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.commands import check_script
from chainlab.kaldi.data_dir import read_speakers, write_speaker_maps
from chainlab.kaldi.pipes import kaldi_pipe, run_kaldi
from chainlab.kaldi.tables import read_table, write_table
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features, Matrix

_IVECTORS = "ivector_online.scp"


def write_output(
    model: AcousticModel, data: Path, wspecifier: str, compress: bool, ivectors: Path | None
) -> int:
    """Return the number of utterances written."""
    command = ["copy-feats", f"--compress={str(compress).lower()}", "ark:-", wspecifier]
    written = 0
    with network_output(model, data, ivectors) as outputs, kaldi_pipe("to", command) as stream:
        for key, matrix in outputs:
            write_matrix(stream, key, matrix)
            written += 1
    return written


@contextmanager
def network_output(
    model: AcousticModel, data: Path, ivectors: Path | None
) -> Iterator[Iterator[tuple[str, Matrix]]]:
    """Gives each utterance's key and output. The caller must take them all."""
    check_script(data / "feats.scp")
    features = read_table(data / "feats.scp")
    if not features:
        raise InputError(data / "feats.scp", "is empty; compute the features first")
    with ExitStack() as stack:
        # Kaldi reads clean, sorted copies, at paths that it can take.
        tables = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_table(tables / "feats.scp", features)
        command = _feature_command(model.cmvn_options, data, tables)
        stream = stack.enter_context(kaldi_pipe("from", command))
        utterances = (Features(*entry) for entry in read_matrices(stream, str(data / "feats.scp")))
        if ivectors is None and model.spec.ivector_dim and (data / _IVECTORS).exists():
            ivectors = data / _IVECTORS
        if ivectors:
            write_table(tables / "ivectors.scp", _select(ivectors, list(features)))
            command = ["copy-feats", f"scp:{tables}/ivectors.scp", "ark:-"]
            rows = read_matrices(stack.enter_context(kaldi_pipe("from", command)), str(ivectors))
            utterances = (
                replace(u, ivectors=i) for u, (_, i) in zip(utterances, rows, strict=True)
            )
        read = count()
        yield (output for output, _ in zip(model.compute(utterances), read, strict=False))
    if (taken := next(read)) < len(features):
        problem = f"only {taken} of {len(features)} utterances could be read; check its archives"
        raise InputError(data / "feats.scp", problem)


def _feature_command(cmvn_options: list[str] | None, data: Path, tables: Path) -> list[str]:
    """Repeat the egs' normalisation; without it, error rates are several times higher."""
    features = f"scp:{tables}/feats.scp"
    if cmvn_options is None:
        return ["copy-feats", features, "ark:-"]
    speakers = read_speakers(data, read_table(tables / "feats.scp"))
    write_speaker_maps(tables, speakers.items())
    if (data / "cmvn.scp").exists():
        stats = f"scp:{tables}/cmvn.scp"
        write_table(tables / "cmvn.scp", _select(data / "cmvn.scp", list(speakers.values())))
    else:
        stats = f"ark:{tables}/cmvn.ark"
        command = ["compute-cmvn-stats", f"--spk2utt=ark:{tables}/spk2utt", features, stats]
        run_kaldi(command)
    return [
        "apply-cmvn",
        *cmvn_options,
        f"--utt2spk=ark:{tables}/utt2spk",
        stats,
        features,
        "ark:-",
    ]


def _select(script: Path, keys: Sequence[str]) -> dict[str, str]:
    check_script(script)
    table = read_table(script)
    if missing := [key for key in keys if key not in table]:
        raise InputError(script, f"has no entry for {missing[0]}; compute it for this data")
    return {key: table[key] for key in keys}
