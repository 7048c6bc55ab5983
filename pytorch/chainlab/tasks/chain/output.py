"""Network output for a data directory, read and written through Kaldi's own table programs."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from chainlab.errors import InputError
from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.commands import check_script
from chainlab.kaldi.data_dir import read_speakers, write_speaker_maps
from chainlab.kaldi.pipes import kaldi_pipe, run_kaldi
from chainlab.kaldi.tables import read_table, write_table
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features

_IVECTORS = "ivector_online.scp"


def write_output(
    model: AcousticModel, data: Path, wspecifier: str, compress: bool, ivectors: Path | None
) -> int:
    """Return the number of utterances written."""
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
        command = ["copy-feats", f"--compress={str(compress).lower()}", "ark:-", wspecifier]
        output = stack.enter_context(kaldi_pipe("to", command))
        written = 0
        for key, matrix in model.compute(utterances):
            write_matrix(output, key, matrix)
            written += 1
    if written < len(features):
        problem = f"only {written} of {len(features)} utterances could be read; check its archives"
        raise InputError(data / "feats.scp", problem)
    return written


def _feature_command(cmvn_options: list[str] | None, data: Path, tables: Path) -> list[str]:
    """Repeat the egs' normalisation; without it, error rates are several times higher."""
    features = f"scp:{tables}/feats.scp"
    if cmvn_options is None:
        return ["copy-feats", features, "ark:-"]
    speakers = read_speakers(data, read_table(tables / "feats.scp"))
    write_speaker_maps(tables, speakers)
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
