"""These names live in `face_energy`."""

from qnet.growth.face_energy import CALL, SUM, KernelEnergy

__all__ = ["CALL", "SUM", "KernelEnergy"]
