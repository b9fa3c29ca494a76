from .circle import angular_separation as angular_separation
from .model import S1Ensemble as S1Ensemble
from .quadrature import ConvergenceError as ConvergenceError
from .rewiring import ConvergenceWarning as ConvergenceWarning
from .rewiring import Rewiring as Rewiring
from .rewiring import rewire as rewire
