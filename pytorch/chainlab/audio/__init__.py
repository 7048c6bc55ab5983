"""Reading, converting and perturbing audio."""
