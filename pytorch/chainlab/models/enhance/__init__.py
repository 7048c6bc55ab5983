"""The denoiser of Su, Jin and Finkelstein, "HiFi-GAN" (Interspeech 2020, arXiv 2006.05694)."""
