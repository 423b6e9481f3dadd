"""Trusted: global maxima, each with the theorem that shows it to be one."""
