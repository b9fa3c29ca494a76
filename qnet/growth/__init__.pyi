from .history import History as History
from .measured import MeasuredStatistics as MeasuredStatistics
from .models import BoseEinsteinNetwork as BoseEinsteinNetwork
from .models import FermiDiracNetwork as FermiDiracNetwork
from .models import FlavorNetwork as FlavorNetwork
from .models import GeometricNetwork as GeometricNetwork
from .models import GrowthModel as GrowthModel
from .statistics import QuantumStatistics as QuantumStatistics
