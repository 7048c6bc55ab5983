"""Running a CTC model."""
