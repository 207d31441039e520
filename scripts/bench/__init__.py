"""The benchmark. docs/performance.md explains its method."""
