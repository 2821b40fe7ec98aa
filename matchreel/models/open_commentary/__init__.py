"""The open commentary model, which learnt from made-up matches: words in time -> curves -> moments."""
