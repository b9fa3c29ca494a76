from .families import Boson as Boson
from .families import Fermion as Fermion
from .families import FlavoredOscillator as FlavoredOscillator
from .families import ModeFamily as ModeFamily
from .gases import BoseGas as BoseGas
from .gases import FermiGas as FermiGas
