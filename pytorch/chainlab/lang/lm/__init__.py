"""Language models in their files: ARPA, a lang directory's and a bundle's."""
