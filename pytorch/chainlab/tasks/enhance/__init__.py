"""Speech enhancement: from noisy, reverberant audio to clean."""
