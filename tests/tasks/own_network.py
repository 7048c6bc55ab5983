"""A user's network, as docs/configuration.md describes one."""

from torch import nn


class Convolutions(nn.Module):
    left_context = right_context = 8

    def __init__(self, feat_dim, ivector_dim, num_pdfs, width):
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(feat_dim),
            nn.Conv1d(feat_dim, width, kernel_size=5, stride=3),
            nn.ReLU(),
            nn.BatchNorm1d(width),
            nn.Conv1d(width, width, kernel_size=5),
            nn.ReLU(),
            nn.BatchNorm1d(width),
            nn.Dropout(0.2),
            nn.Conv1d(width, num_pdfs, kernel_size=1),
        )

    def forward(self, features):
        output = self.layers(features.transpose(1, 2)).transpose(1, 2)
        return output, output
