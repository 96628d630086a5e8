"""Speed, memory and coverage measurements. Each module runs as ``python -m benchmarks.NAME``."""
