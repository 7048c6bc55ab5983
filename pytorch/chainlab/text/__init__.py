"""From written text to spoken words and units."""
