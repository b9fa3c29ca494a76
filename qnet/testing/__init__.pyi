from .graphs import graphs as graphs
