"""Cuts a file into prose, formulas, headings and directives."""
