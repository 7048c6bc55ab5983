"""Training on several processes: starting them, bringing them together, and their collectives."""
