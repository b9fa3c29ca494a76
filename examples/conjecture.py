"""Test two conjectures about network states with Hypothesis: one survives, and one falls.

    python examples/conjecture.py

It needs the extra `[testing]`. The states are exact, so no tolerance is needed.
"""

from hypothesis import find, given, settings

from qnet import testing

quick = settings(deadline=None, max_examples=25, derandomize=True, database=None)
paths = testing.evolutions(measure="path")


def mean_energies(psi):
    return [psi.expect(psi.node_energy(node)) for node in range(psi.n)]


@quick
@given(testing.network_states(paths, max_histories=400))
def test_no_node_is_hotter_than_the_newest(psi):
    """The path measure favours low energies, but no step has yet weighed the newest node's."""
    *older, newest = mean_energies(psi)
    assert all(energy <= newest for energy in older)


test_no_node_is_hotter_than_the_newest()
print("No node has a higher mean energy than the newest: no counterexample.")

small_states = testing.network_states(paths, max_histories=50)
psi = find(small_states, lambda psi: len(set(mean_energies(psi))) > 1, settings=quick)
print("All nodes have the same mean energy: false for", psi.model)
print("Their means are", *mean_energies(psi))
