"""`KeyMaker` is in `keys`."""

from qnet.fock._algebra.keys import KeyMaker as KeyMaker
