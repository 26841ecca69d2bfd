"""Exact solutions, from the Markov chain of a net whose delays are exponential or Erlang."""
