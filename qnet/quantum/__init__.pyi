from .path_integral import PathIntegral as PathIntegral
from .spin_network import SpinNetwork as SpinNetwork
