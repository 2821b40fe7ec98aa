"""Live detection: the same signals and detectors, over the recent past of a stream."""
