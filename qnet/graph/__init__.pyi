from .convert import as_graph as as_graph
from .core import Graph as Graph
