"""Networks. Each is built from `(feat_dim, ivector_dim, num_pdfs, **options)`."""
