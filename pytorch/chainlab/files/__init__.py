"""Files of any kind: atomic writes, text as people save it, sheets, downloads and their cache."""
