"""Fine-tunes a pretrained encoder, together with the network that was trained on its frames."""
