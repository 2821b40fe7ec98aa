"""The service on real servers: what its tests, the chaos run and the scale benchmarks stand on."""
