"""Alternating sums over all the cliques of a graph, without listing them.

A clique is found from its lowest node, the *root*, among the root's heads. For a set S of those,
let Z(S) be the sum of (−t)^size over its cliques, the empty one included. Since the integral of
(−t)^(j−1) from 0 to 1 is (−1)^(j−1)/j, the root gains the integral of Z(heads) as curvature, and a
head gains that of the terms which hold it. At t = 1, Z(heads) is the root's part of χ.

Z is a product over the *pieces* of S, between which no link is missing. It is 1 − t for a *free*
node, which is a piece alone, and 1 − 2t for a *pair*. Any other piece is cut down at a *pivot*:
Z(S) = Z(S without the pivot) − t Z(the pivot's neighbours in S).
"""
