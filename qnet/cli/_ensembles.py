"""The options that choose an S¹ ensemble, shared by the commands that build one."""

from typing import Annotated

import typer

Beta = Annotated[float, typer.Option(help="The inverse temperature, from 0 to inf.")]
MeanDegree = Annotated[float, typer.Option(help="The expected mean degree.")]
Gamma = Annotated[
    float | None, typer.Option(help="The exponent of the hidden degrees; by default all equal.")
]
CutoffExponent = Annotated[
    float | None, typer.Option(help="α in the cutoff n^(α/2); by default the natural one.")
]
DEFAULT_MEAN_DEGREE = 10.0
