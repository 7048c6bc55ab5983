import numpy as np
import torch

from chainlab.models.registry import contexts
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features


def test_chunked_and_whole_utterance_inference_agree(tiny_run):
    model = AcousticModel(tiny_run / "exp/chain", torch.device("cpu"))
    generator = np.random.default_rng(0)
    utterances = [
        Features(f"u{frames}", generator.normal(0, 10, (frames, 40)).astype(np.float32))
        for frames in (1, 149, 150, 0, 151, 5200, 2)
    ]

    outputs = list(model.compute(utterances))

    assert [(key, len(rows)) for key, rows in outputs] == [
        (each.key, -(-len(each.frames) // 3)) for each in utterances
    ]
    for utterance, (_, rows) in zip(utterances, outputs, strict=True):
        if len(rows):
            padded = np.pad(utterance.frames, (contexts(model.network), (0, 0)), mode="edge")
            whole = model.network(torch.from_numpy(padded)[None])[0][0].detach()
            np.testing.assert_allclose(rows, whole, atol=1e-3)
