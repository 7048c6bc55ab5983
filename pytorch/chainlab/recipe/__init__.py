"""The driver behind `chainlab run`, the tracking of steps, and the screen."""
