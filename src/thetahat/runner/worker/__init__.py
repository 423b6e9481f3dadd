"""What runs inside a worker process: users' code and the engine."""
