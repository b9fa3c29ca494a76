"""The probability of one graph, given where its nodes are."""

from qnet.ensemble._solvers.pairs import PlacedPairs

log_likelihood = PlacedPairs.log_likelihood
