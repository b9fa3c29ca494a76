"""The S¹ ensemble in SymPy. Closed forms are limits for large n; `S1Ensemble` is exact at any n.

Every argument takes a number or your own expression, and defaults to its entry in `symbols`. The
regimes are "cold" (β > 1), "critical" (β = 1) and "hot" (β < 1). A number picks its own regime, and
raises ValueError if `regime` says otherwise. A symbol that could lie in several gets a piece for
each, unless `regime` is given.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
