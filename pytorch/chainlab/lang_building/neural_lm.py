"""Trains a small LSTM on a text, in pieces of words.

In a language with many word forms, it knows better than an n-gram model which endings go together.
"""

import random
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from onnx import ModelProto
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from torch import Tensor, nn

from chainlab.lang.lm.texts import Text
from chainlab.networks.builder import GraphBuilder
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import save_model
from chainlab.recognition.chain.neural_lm import TOKENIZER

_PIECES, _UNKNOWN = 1000, "\N{REPLACEMENT CHARACTER}"
_WIDTH, _DROPOUT, _EMBEDDING_SCALE = 320, 0.25, 4
_MINIBATCH = (32, 48)
_MIN_STEPS, _MAX_STEPS, _MAX_EPOCHS, _MAX_WORDS = 40, 2400, 12, 2_000_000
_LEARNING_RATE, _WEIGHT_DECAY = 0.006, 0.1


class Lstm(nn.Module):
    """Its last token is the boundary between sentences. The output shares the embedding."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.embedding, self.bias = nn.Embedding(tokens, _WIDTH), nn.Parameter(torch.zeros(tokens))
        self.lstm, self.dropout = nn.LSTM(_WIDTH, _WIDTH), nn.Dropout(_DROPOUT)
        nn.init.normal_(self.embedding.weight, std=0.08)

    def forward(self, tokens: Tensor) -> Tensor:
        """From [time, sentences] to the log probability of each token but the first."""
        hidden, _ = self.lstm(self.dropout(_EMBEDDING_SCALE * self.embedding(tokens[:-1])))
        scores = nn.functional.linear(self.dropout(hidden), self.embedding.weight, self.bias)
        return scores.log_softmax(2).gather(2, tokens[1:, :, None])[..., 0]

    def as_onnx(self) -> ModelProto:
        weights = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        # torch's gates are input, forget, cell and output; ONNX's input, output, forget and cell.
        order = np.arange(4 * _WIDTH).reshape(4, -1)[[0, 3, 1, 2]].ravel()
        *matrices, input_bias, hidden_bias = (
            weights[f"lstm.{name}_l0"][None, order]
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        graph, embedding = GraphBuilder(), weights["embedding.weight"]
        tokens = graph.input("tokens", ["time", "sentences"], np.int64)
        hidden = graph.add("Gather", _EMBEDDING_SCALE * embedding, tokens[:-1]).then(
            "LSTM", *matrices, np.hstack([input_bias, hidden_bias]), hidden_size=_WIDTH
        )
        logs = hidden.then("Squeeze", [1]).linear(embedding, weights["bias"]).then("LogSoftmax")
        chosen = logs.then("GatherElements", tokens[1:].then("Unsqueeze", [2]), axis=2)
        graph.output("logs", chosen.then("Squeeze", [2]), ["steps", "sentences"])
        return graph.model()


def train_neural_lm(
    texts: Sequence[Text], target: Path, progress: Callable[[int, int, str], None]
) -> None:
    """Write the folder that `NeuralLm` reads. Of a large text, it takes evenly spaced sentences."""
    step = -(-sum(int(text.sentence_lengths().sum()) for text in texts) // _MAX_WORDS)
    sentences = [" ".join(words) for text in texts for words in text.sentences(step)]
    tokenizer = Tokenizer(models.BPE(unk_token=_UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=_PIECES, special_tokens=[_UNKNOWN], show_progress=False
    )
    tokenizer.train_from_iterator(sentences, trainer)
    boundary = tokenizer.get_vocab_size()
    minibatches = _minibatches([[boundary, *tokenizer.encode(each).ids] for each in sentences])

    torch.manual_seed(0)
    network = Lstm(boundary + 1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=len(minibatches), pct_start=0.05
    )
    for done, tokens in enumerate(minibatches):
        progress(done, len(minibatches), "training the neural LM")
        optimiser.zero_grad()
        network(tokens.T).mean().neg().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    save_model(network.as_onnx(), target / NETWORK)
    tokenizer.save(str(target / TOKENIZER))


def _minibatches(sentences: list[list[int]]) -> Tensor:
    """Each epoch has the sentences in a new order. A tiny text is repeated, to last the warm-up."""
    draw, size = random.Random(0), int(np.prod(_MINIBATCH))
    epochs = (draw.sample(sentences, len(sentences)) for _ in range(_MAX_EPOCHS))
    tokens = [*islice(chain.from_iterable(chain.from_iterable(epochs)), _MAX_STEPS * size)]
    return torch.from_numpy(np.resize(tokens, (max(_MIN_STEPS, len(tokens) // size), *_MINIBATCH)))
