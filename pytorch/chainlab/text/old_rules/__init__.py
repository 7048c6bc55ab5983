"""Versions 1 and 2 of the text rules, frozen: the models that were trained with them need them."""
