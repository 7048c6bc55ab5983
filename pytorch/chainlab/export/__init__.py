"""Models in forms that run without chainlab."""
