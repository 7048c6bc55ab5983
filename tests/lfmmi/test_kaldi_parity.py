"""Kaldi and chainlab each read the same files, and must arrive at the same numbers."""

import numpy as np
import pytest
import torch

from chainlab import DenominatorGraph, read_egs
from egs.kaldi_egs import NUM_PDFS, kaldi, random_egs, write_egs
from lfmmi.synthetic import Problem, cyclic, fst_text


@pytest.fixture
def den_fst(tmp_path):
    text = fst_text(cyclic(np.random.default_rng(0), 9, NUM_PDFS, 30))
    kaldi("fstcompile", "--keep_state_numbering", "-", tmp_path / "den.fst", stdin=text.encode())
    return tmp_path / "den.fst"


@pytest.fixture
def check(kaldi_pybind):
    chain = kaldi_pybind.chain

    def check(backend, den_fst, merged, ours=None, spread=2.0, compare_objf=True):
        """Kaldi reads the first eg in `merged`; chainlab reads that too, or else `ours`."""
        (_, example), *_ = kaldi_pybind.nnet3.ReadChainExamples(f"ark:{merged}")
        theirs, row_weights = example.outputs[0].supervision, example.outputs[0].deriv_weights
        sequences, num_pdfs = theirs.num_sequences, theirs.label_dim
        shape = (theirs.frames_per_sequence, sequences, num_pdfs)
        generator = torch.Generator().manual_seed(0)
        output, xent_output = spread * torch.randn(2, *shape, generator=generator)

        options = chain.ChainTrainingOptions()
        options.leaky_hmm_coefficient, options.l2_regularize = 0.1, 5e-4
        options.out_of_range_regularize, options.numerator_threads = 0, 1
        graph = chain.DenominatorGraph(kaldi_pybind.fst.StdVectorFst.Read(str(den_fst)), num_pdfs)
        derivative, targets = torch.empty(2, *shape)
        matrices = [tensor.view(-1, num_pdfs).numpy() for tensor in (output, derivative, targets)]
        objf, l2_term, weight = chain.ComputeChainObjfAndDeriv(options, graph, theirs, *matrices)
        xent_objf = (targets * xent_output.requires_grad_().log_softmax(2)).sum()
        (xent_derivative,) = torch.autograd.grad(0.1 * xent_objf, xent_output)

        supervision = next(read_egs(ours or merged, sequences)).supervision
        problem = Problem(
            DenominatorGraph.read(den_fst, num_pdfs),
            [supervision.numerator(sequence) for sequence in range(sequences)],
            supervision.weights.numpy(),
            supervision.deriv_weights.numpy(),
            output.transpose(0, 1),
            xent_output.transpose(0, 1),
        )
        result = problem.solve(backend, l2_regularize=5e-4, out_of_range_regularize=0)

        np.testing.assert_allclose(problem.graph.initial, graph.InitialProbs(), atol=1e-6)
        assert result["skipped"] == 0
        assert result["weight"] == weight
        assert float(result["l2_term"]) == pytest.approx(l2_term, rel=1e-4)
        assert float(result["xent_objf"]) == pytest.approx(xent_objf.item(), rel=1e-4)
        if compare_objf:
            assert float(result["objf"]) == pytest.approx(objf, rel=1e-4)
        rows = torch.from_numpy(row_weights).view(*shape[:2], 1)
        for name, expected in (("gradient", derivative), ("xent_gradient", xent_derivative)):
            assert (result[name].transpose(0, 1) + rows * expected).abs().max() < 1e-4

    return check


def is_interpreted(backend):
    return backend == "triton" and not torch.cuda.is_available()


def test_reference_an4(check, backend, shared, tmp_path):
    folder = shared / "reference/an4"
    size = 1 if is_interpreted(backend) else 32
    merged = tmp_path / "merged.ark"
    source = f"ark:{folder}/egs/cegs.1.ark"
    kaldi("nnet3-chain-merge-egs", f"--minibatch-size={size}", source, f"ark:{merged}")
    check(backend, folder / "den.fst", merged, ours=source)


def test_reference_large(check, backend, shared, tmp_path):
    folder = shared / "reference/large"
    egs = folder / "cegs.ark"
    if is_interpreted(backend):  # It would need half an hour for the stored minibatch.
        egs = write_egs(tmp_path / "short.ark", random_egs([2], num_pdfs=3280))
    check(backend, folder / "den.fst", egs)


@pytest.mark.parametrize("read_merged", [False, True])
@pytest.mark.parametrize("unconstrained", [False, True])
def test_egs_merged_by_kaldi(check, backend, den_fst, tmp_path, unconstrained, read_merged):
    egs = random_egs([4] * 3, unconstrained=unconstrained)
    merged = write_egs(tmp_path / "merged.ark", egs, merge=3)
    check(backend, den_fst, merged, None if read_merged else write_egs(tmp_path / "egs.ark", egs))


@pytest.mark.parametrize("unconstrained", [False, True])
def test_supervision_weight(check, den_fst, tmp_path, unconstrained):
    egs = random_egs([6] * 4, unconstrained=unconstrained, weight=0.5)
    merged = write_egs(tmp_path / "merged.ark", egs, merge=4)
    # Kaldi leaves the weight out of an unconstrained numerator's value, but not of its gradient.
    check("numba", den_fst, merged, compare_objf=not unconstrained)


def test_outputs_beyond_thirty(check, backend, den_fst, tmp_path):
    merged = write_egs(tmp_path / "merged.ark", random_egs([4] * 3), merge=3)
    check(backend, den_fst, merged, spread=25)
