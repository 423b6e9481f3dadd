"""From the answers of the engine to what may be said of a link."""
