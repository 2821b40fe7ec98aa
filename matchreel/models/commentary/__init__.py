"""The football commentary model: words in time -> a network's event curves -> scored, named moments."""
