"""The whole service on one machine, as `matchreel serve` runs it."""
