"""From the tokens of a formula to syntax trees."""
