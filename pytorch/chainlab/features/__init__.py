"""Front ends: from samples to the frames that a network takes."""
