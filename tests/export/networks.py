"""Networks as users write them: one that nnet3 can express, and some that it cannot."""

import torch
from torch import nn
from torch.nn import functional


class Residual(nn.Module):
    left_context, right_context = 5, 1

    def __init__(self, feat_dim, ivector_dim, num_pdfs):
        super().__init__()
        self.register_buffer("mean", torch.randn(feat_dim))
        self.first = nn.Conv1d(feat_dim + ivector_dim, 16, 3)
        self.norm = nn.BatchNorm1d(16)
        self.middle = nn.Conv1d(16, 16, 3, dilation=2)
        self.output = nn.Linear(16, num_pdfs)
        self.xent = nn.GRU(16, num_pdfs, batch_first=True)

    def forward(self, features, ivectors):
        speakers = ivectors[:, None].expand(-1, features.shape[1], -1)
        hidden = torch.cat([(features - self.mean) / 20, speakers], dim=-1).permute(0, 2, 1)
        hidden = self.norm(functional.relu(self.first(hidden), inplace=True))
        hidden = self.change(0.5 * hidden[..., 4:] + self.middle(1 - hidden).tanh())
        hidden = -hidden[:, :, ::3].mT
        return self.output(hidden).log_softmax(-1), self.xent(hidden)[0]

    def change(self, hidden):
        return functional.dropout(hidden, 0.5, self.training)


class Recurrent(Residual):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.memory = nn.LSTM(16, 16, batch_first=True)

    def change(self, hidden):
        return self.memory(hidden.transpose(1, 2))[0].transpose(1, 2)


class Padded(Residual):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.blocks = nn.Sequential(nn.ReLU(), nn.Conv1d(16, 16, 3, padding=1))

    def change(self, hidden):
        return self.blocks(hidden)


class Averaging(Residual):
    def change(self, hidden):
        return hidden - hidden.mean(2, keepdim=True)


class Branching(Residual):
    def change(self, hidden):
        return hidden if hidden.shape[2] < 30 else hidden * 2
