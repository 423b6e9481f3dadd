"""What the words around the formulas make of them."""
