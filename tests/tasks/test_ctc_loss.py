import pytest
import torch

from chainlab.tasks.ctc.loss import Labels, ctc_loss


@pytest.mark.parametrize("penalty", [0, 2.5])
def test_the_gradient_by_perturbation(penalty):
    torch.manual_seed(0)
    logits = torch.randn(4, 6, 4, dtype=torch.float64, requires_grad=True)
    labels = Labels.of([[1, 1, 3], [2], None, []], torch.tensor([6, 4, 1, 2]))
    assert torch.autograd.gradcheck(
        lambda logits: ctc_loss(logits.log_softmax(2), labels, penalty), logits
    )
