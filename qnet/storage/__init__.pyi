from .archive import load as load
from .archive import save as save
from .archive import saved_metadata as saved_metadata
