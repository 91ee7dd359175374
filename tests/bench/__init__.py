"""The benchmark that docs/performance.md describes."""
