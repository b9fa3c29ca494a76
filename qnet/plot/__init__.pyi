from .circle import hyperbolic_disc as hyperbolic_disc
from .circle import on_circle as on_circle
from .distributions import clustering_by_degree as clustering_by_degree
from .distributions import curvature_distribution as curvature_distribution
from .distributions import degree_distribution as degree_distribution
from .geometry import network as network
from .inference import beta_fit as beta_fit
from .statistics import occupations as occupations
