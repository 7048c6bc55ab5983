"""From a network's output to words with times."""
