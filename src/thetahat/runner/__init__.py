"""Finds the input, has worker processes check it within budgets, and prints what they report.

SymPy, the engine and users' code are imported only by `runner.worker`, which runs in a process of its own.
"""
