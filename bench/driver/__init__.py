"""Builds, launches and compares the benchmarks. docs/performance.md describes the method."""
