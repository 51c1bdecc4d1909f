"""From a typed term, through the call-by-push-value core, to a recursive Markov chain."""
