"""The server of `chainlab serve`."""
