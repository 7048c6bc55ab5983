import re
import subprocess
import sys

import numpy as np
import pytest

from chainlab.errors import ChainlabError
from egs.kaldi_egs import random_egs, write_egs
from lfmmi.synthetic import random_problem
from prerequisites import ROOT


@pytest.mark.parametrize("modules", ["torch, kaldi_pybind", "kaldi_pybind, torch"])
def test_imports_before_or_after_torch(kaldi_pybind, modules):
    script = f"import {modules}; print(kaldi_pybind.chain.ChainTrainingOptions().l2_regularize)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0.0\n"


def test_reads_one_example_from_a_script_entry(kaldi_pybind, tmp_path):
    egs = random_egs([3, 4])
    script = write_egs(tmp_path / "egs.ark", egs).with_suffix(".scp")
    _, place = script.read_text().splitlines()[1].split(maxsplit=1)
    example = kaldi_pybind.nnet3.NnetChainExample.Read(place)
    np.testing.assert_array_equal(example.inputs[0].features, egs[1].features)
    assert example.outputs[0].supervision.frames_per_sequence == 4


def test_kaldi_errors_become_exceptions(kaldi_pybind, tmp_path):
    with pytest.raises(kaldi_pybind.KaldiError, match=r"missing\.fst"):
        kaldi_pybind.fst.StdVectorFst.Read(str(tmp_path / "missing.fst"))
    archive = write_egs(tmp_path / "egs.ark", random_egs([3, 4]))
    archive.write_bytes(archive.read_bytes()[:-200])
    with pytest.raises(kaldi_pybind.KaldiError, match=r"egs\.ark"):
        kaldi_pybind.nnet3.ReadChainExamples(f"ark:{archive}")


def test_bad_arguments_raise_where_kaldi_would_overrun(kaldi_pybind):
    from chainlab.lfmmi.kaldi import to_kaldi_graph, to_kaldi_options, to_kaldi_supervision

    problem = random_problem(0)
    graph, supervision = (
        to_kaldi_graph(problem.graph),
        to_kaldi_supervision(problem.numerators, 4, 7),
    )
    output = np.zeros((12, 7), np.float32)

    def compute(*matrices):
        options = to_kaldi_options(0.1, threads=1)
        return kaldi_pybind.chain.ComputeChainObjfAndDeriv(options, graph, supervision, *matrices)

    assert compute(output)[2] == 12
    with pytest.raises(ValueError, match="each matrix must be"):
        compute(output, output[1:].copy())
    with pytest.raises(TypeError):
        compute(output, output.astype(np.float64))
    with pytest.raises(ValueError, match="label"):
        to_kaldi_supervision(problem.numerators, 4, 2)


def test_without_the_binding_the_error_names_the_build_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "kaldi_pybind", None)
    monkeypatch.delitem(sys.modules, "chainlab.lfmmi.kaldi", raising=False)
    with pytest.raises(ChainlabError, match=r"local/build_kaldi_pybind\.sh"):
        random_problem(0).solve("kaldi")


def test_the_benchmark_makes_its_own_workload(kaldi_pybind, tmp_path):
    options = ["--workload=an4", "--sequences=3", "--rounds=1", f"--reference={tmp_path}"]
    printed = subprocess.check_output([sys.executable, ROOT / "benchmarks/loss.py", *options])
    assert re.search("(?s)made up like an4.* 3 sequences.*× Kaldi", printed.decode())
