"""A finished work directory's bundle, on its test set: `chainlab transcribe` beside the exports.

usage: python benchmarks/recognition.py WORK_DIR

Times are of whole runs, with start-up and the reading of audio.
"""

import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import onnxruntime
import psutil
import torch

from chainlab.audio.reading import FULL_SCALE
from chainlab.audio.writing import write_audio
from chainlab.data.waveforms import read_utterances
from chainlab.files.text import write_lines
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kaldi.pipes import run_kaldi
from chainlab.scoring.error_rate import count_errors
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features, Matrix
from streaming import RATE, Results, stream_with_kaldi, stream_with_vosk, transcribe


def compare_decoders(model: Path, data: Path, exports: Path) -> None:
    utterances = read_data_dir(data)
    decoders: dict[str, Callable[[], Results]] = {
        "chainlab transcribe": lambda: transcribe(model, data),
        "online2-wav-nnet3-latgen-faster": lambda: stream_with_kaldi(exports / "kaldi", data),
        "vosk": lambda: stream_with_vosk(exports / "vosk-static", data),
    }
    for name, decode in decoders.items():
        start = time.perf_counter()
        found = decode()
        speed = sum(each.duration or 0 for each in utterances) / (time.perf_counter() - start)
        counts = count_errors({each.id: each.words for each in utterances}, found)
        print(f"{name}: {counts}, {speed:.0f} times real time")


def compare_outputs(model: Path, data: Path, exports: Path) -> None:
    """With each utterance's last i-vector, if the model takes one."""
    network, options = AcousticModel(model, torch.device("cpu")), ["--frame-subsampling-factor=3"]
    frames, ivectors = _matrices("copy-feats", f"scp:{data}/feats.scp", "ark:-"), {}
    if network.spec.ivector_dim:
        online = _matrices("copy-feats", f"scp:{data}/ivector_online.scp", "ark:-")
        ivectors = {key: rows[-1:] for key, rows in online.items()}
        lines = (f"{key} [ {' '.join(map(str, row))} ]" for key, (row,) in ivectors.items())
        write_lines(exports / "ivectors", lines)
        options.append(f"--ivectors=ark:{exports}/ivectors")
    ours = dict(network.compute(Features(k, v, ivectors.get(k)) for k, v in frames.items()))
    tables = (f"{exports}/kaldi/final.mdl", f"scp:{data}/feats.scp", "ark:-")
    session = onnxruntime.InferenceSession(exports / "onnx")

    def by_onnx(key: str) -> Matrix:
        feed = {"features": frames[key][None]} | ({"ivectors": ivectors[key]} if ivectors else {})
        return np.asarray(session.run(None, feed)[0][0])

    for name, theirs in {
        "nnet3-compute": _matrices("nnet3-compute", "--use-gpu=no", *options, *tables),
        "onnxruntime": {key: by_onnx(key) for key in frames},
    }.items():
        print(f"{name} differs by {max(np.abs(theirs[k] - ours[k]).max() for k in ours):.1e}")


def transcribe_an_hour(model: Path, data: Path, scratch: Path) -> None:
    """The test set over and over, as one file. Memory is that of all the processes together."""
    texts = {each.id: each.words for each in read_data_dir(data)}
    clips, said, length = [], list[str](), 0
    for key, samples in cycle(read_utterances(data, RATE)):
        clips.append(samples)
        said += texts[key]
        if (length := length + len(samples)) >= 3600 * RATE:
            break
    write_audio(scratch / "hour.flac", (clip / FULL_SCALE for clip in clips), RATE)
    start, peak = time.perf_counter(), 0
    command = ["chainlab", "transcribe", model, scratch / "hour.flac", "--output-dir", scratch]
    process = psutil.Popen(list(map(str, command)))
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    counts = count_errors({"": said}, {"": (scratch / "hour.txt").read_text().split()})
    print(f"an hour: {counts}, {seconds:.0f} s, at most {peak / 1e9:.2f} GB")


def _matrices(*command: str) -> dict[str, Matrix]:
    return dict(read_matrices(io.BytesIO(run_kaldi(command)), command[0]))


if __name__ == "__main__":
    work_dir = Path(sys.argv[1]).absolute()
    bundle, test = work_dir / "exp/chain/model", work_dir / "data/test"
    print(f"the recipe: {(work_dir / 'exp/chain/decode_test/wer').read_text().strip()}")
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("kaldi", "vosk-static", "onnx"):
            export = ["chainlab", "export", "--format", kind, str(bundle), f"{folder}/{kind}"]
            subprocess.run(export, check=True, stdout=subprocess.DEVNULL)
        compare_outputs(bundle, test.with_name("test_hires"), Path(folder))
        compare_decoders(bundle, test, Path(folder))
        transcribe_an_hour(bundle, test, Path(folder))
