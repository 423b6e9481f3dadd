"""From syntax trees, under a symbol table, to the claims that the engine takes."""
