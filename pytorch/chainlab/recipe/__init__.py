"""The driver behind `chainlab run`, step tracking, and the Python that the steps call."""
