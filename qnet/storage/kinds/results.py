"""The fitted exponents of spectra and of scans."""

import numpy as np

from qnet.spectra.dimension import SpectralDimension
from qnet.storage.forms import annotated
from qnet.storage.kind import Kind
from qnet.study.scaling import Collapse

KINDS = [
    Kind("spectral_dimension", SpectralDimension),
    Kind("collapse", Collapse, forms=annotated(Collapse) | {"table": dict[str, np.ndarray]}),
]
