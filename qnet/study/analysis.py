"""Means with errors, and fitted exponents with intervals."""

import math
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray
from scipy import special

from qnet._core.checks import check_real
from qnet._core.errors import FitWarning as FitWarning
from qnet._core.types import Floats
from qnet.study.grid import REPLICA
from qnet.study.results import FAILED

# Below this p-value, the points leave a fitted form by more than their errors allow.
MISFIT = 0.01
# A relative spread below this is rounding, and not noise.
ROUNDING = 1e-13


def mean_error(samples: Any) -> tuple[Floats, Floats]:
    """Return the mean along the last axis, without the NaNs, and its standard error."""
    present = ~np.isnan(samples)
    count = present.sum(-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(present, samples, 0).sum(-1) / count
        squares = np.abs(np.where(present, samples - mean[..., None], 0)) ** 2
        return mean, np.sqrt(squares.sum(-1) / (count * (count - 1)))


def check_values(values: Any, *dims: Hashable) -> xarray.DataArray:
    """Return one real variable of a scan that has these axes, with a last axis of replicas."""
    if not isinstance(values, xarray.DataArray) or values.dtype.kind not in "biuf":
        raise TypeError('values must be one real variable of a scan, such as data["clustering"]')
    for dim in dims:
        if dim not in values.dims or dim == REPLICA or values[dim].dtype.kind not in "iuf":
            raise ValueError(f"values has no numeric axis {dim!r}; its axes are {values.dims}")
    if REPLICA not in values.dims:
        values = values.drop_vars(REPLICA, errors="ignore").expand_dims(REPLICA)
    ordered: xarray.DataArray = values.transpose(..., *dims, REPLICA).astype(float)
    return ordered


def log_scale(coordinate: xarray.DataArray, logarithmic: bool) -> Floats:
    """Return ln L, where the scale L is the coordinate, or its logarithm."""
    sizes: Floats = coordinate.to_numpy().astype(float)
    if not (np.isfinite(sizes) & (sizes > logarithmic)).all():
        raise ValueError(f"{coordinate.name} must be finite and above {int(logarithmic)} to scale")
    return np.log(np.log(sizes) if logarithmic else sizes)


def student(confidence: float, freedom: Any) -> Any:
    """Return the half-width of Student's interval, in standard errors."""
    if check_real("confidence", confidence, above=0) >= 1:
        raise ValueError(f"confidence must be below 1, such as 0.95, not {confidence}")
    return special.stdtrit(freedom, (1 + confidence) / 2)


def summarize(data: xarray.Dataset | xarray.DataArray) -> xarray.Dataset:
    """Return the mean over replicas of each variable, and its standard error as ``NAME_error``.

    The error is s/√R, where s² is the unbiased variance of the R replicas that are not NaN. With
    one replica it is NaN.

    Parameters
    ----------
    data : xarray.Dataset or xarray.DataArray
        The result of a scan, or one of its variables. Text is left out.

    Returns
    -------
    xarray.Dataset

    Examples
    --------
    >>> import qnet, xarray
    >>> summary = qnet.summarize(xarray.DataArray([1.0, 3.0], dims="replica", name="x"))
    >>> summary["x"].item(), summary["x_error"].item()
    (2.0, 1.0)
    """
    if isinstance(data, xarray.DataArray):
        data = data.to_dataset(name=data.name or "value")
    if not isinstance(data, xarray.Dataset) or REPLICA not in data.dims:
        raise TypeError(f"data must be the result of a scan, with an axis {REPLICA!r}")
    summary = {}
    for name, values in data.data_vars.items():
        if values.dtype.kind in "biufc" and name != FAILED and REPLICA in values.dims:
            if f"{name}_error" in data:
                raise ValueError(f"data already has a variable {name}_error; rename or drop it")
            summary[name], summary[f"{name}_error"] = xarray.apply_ufunc(
                mean_error, values * 1.0, input_core_dims=[[REPLICA]], output_core_dims=[[], []]
            )
    return xarray.Dataset(summary, attrs=data.attrs)


def _curvature_p_value(residuals: Floats, scale: Floats) -> float:
    """Return the p-value of a line against a parabola, with the noise taken from the scatter."""
    if np.abs(residuals).max() < math.sqrt(ROUNDING):
        return 1.0
    left = residuals - np.polynomial.Polynomial.fit(scale, residuals, 2)(scale)
    spare = len(scale) - 3
    with np.errstate(divide="ignore"):
        ratio = spare * np.sum((residuals - left) ** 2) / (left @ left)
    return float(special.fdtrc(1, spare, ratio))


def _power_law(samples: Floats, scale: Floats, confidence: float) -> tuple[Any, ...]:
    """Fit the rows of `samples`, one for each scale, whose columns are replicas."""
    used = ~np.isnan(samples).all(axis=1)
    samples, scale = samples[used], scale[used]
    samples = samples[:, ~np.isnan(samples).all(axis=0)]
    mean, error = mean_error(samples)
    if len(scale) < 2 or not (np.isfinite(mean) & (mean > 0)).all():
        raise ValueError(
            "values must have positive, finite means at two sizes or more to fit a power law, "
            f"but one curve is {np.array2string(mean, precision=3, threshold=8)}"
        )
    weights = (scale - scale.mean()) / np.sum((scale - scale.mean()) ** 2)
    exponent = weights @ np.log(mean)
    intercept = np.log(mean).mean() - exponent * scale.mean()
    residuals, spare = np.log(mean) - intercept - exponent * scale, len(scale) - 2
    # Each estimate of the exponent's error comes with its degrees of freedom.
    estimates, p_value = [], np.nan
    counts = (~np.isnan(samples)).sum(axis=1)
    if counts.min() > 1 and (error > ROUNDING * mean).any():
        # Summing over sizes within a replica first allows for sizes that come from one history.
        shares = np.nan_to_num(samples / mean[:, None] - 1)
        shares /= np.sqrt(counts * (counts - 1))[:, None]
        estimates.append((np.linalg.norm(weights @ shares), counts.min() - 1))
        if spare:
            bends = shares - shares.mean(axis=0) - np.outer(scale - scale.mean(), weights @ shares)
            with np.errstate(divide="ignore", invalid="ignore"):
                ratio = np.sum(residuals**2) / np.sum(bends**2)
            p_value = special.fdtrc(1, counts.min() - 1, ratio)
    elif spare > 1:
        p_value = _curvature_p_value(residuals, scale)
    if spare and (not estimates or p_value < MISFIT):
        estimates.append((np.sqrt(np.sum(residuals**2) / spare * np.sum(weights**2)), spare))
    widths = [(student(confidence, freedom) * each, each) for each, freedom in estimates]
    width, spread = max(widths, default=(np.inf, np.inf))
    return exponent, spread, exponent - width, exponent + width, np.exp(intercept), p_value


def fit_exponent(
    values: xarray.DataArray,
    against: str = "n",
    *,
    logarithmic: bool = False,
    confidence: float = 0.95,
) -> xarray.Dataset:
    """Fit mean = amplitude · n^exponent, at each value of the other parameters.

    The fit is by least squares in the logarithms. Its interval comes from the spread among
    replicas, and is also right when one replica's values are correlated, as along a history. With
    no replicas, or if the points bend away from a power law by more than their errors, it comes
    from the scatter about the line where that is wider. It cannot know how the exponent drifts
    beyond the sizes given.

    Parameters
    ----------
    values : xarray.DataArray
        One variable of a scan. Use ``.sel(n=slice(1000, None))`` to leave out small sizes.
    against : str
        The axis that plays the part of n.
    logarithmic : bool
        Fit a power of ln n instead.
    confidence : float
        The probability with which the interval should hold the exponent.

    Returns
    -------
    xarray.Dataset
        "exponent", its standard "error", the interval from "low" to "high", "amplitude", and a
        conservative "p_value" of the power law itself. "fits" is False where that is below 0.01.
        A test needs three sizes with replicas, or four without; with fewer the p-value is NaN.
        A decay has a negative exponent.

    Warns
    -----
    FitWarning
        If any curve does not fit.

    Examples
    --------
    >>> import qnet
    >>> data = qnet.scan(lambda n: 3 * n**-0.5, {"n": [10, 100, 1000, 10_000]}, workers=1)
    >>> fit = qnet.fit_exponent(data["value"])
    >>> round(fit["exponent"].item(), 6), fit["fits"].item()
    (-0.5, True)
    """
    student(confidence, 1)
    samples = check_values(values, against)
    names = ["exponent", "error", "low", "high", "amplitude", "p_value"]
    scale = log_scale(samples[against], logarithmic)
    fitted = xarray.apply_ufunc(
        lambda curve: _power_law(curve, scale, confidence),
        samples,
        input_core_dims=[[against, REPLICA]],
        output_core_dims=[[]] * len(names),
        vectorize=True,
    )
    settings = {"against": against, "logarithmic": int(logarithmic), "confidence": confidence}
    fit = xarray.Dataset(dict(zip(names, fitted, strict=True)), attrs=settings)
    bent = fit["p_value"] < MISFIT
    if bent.any():
        message = (
            f"{int(bent.sum())} of {bent.size} curves are not a power of {'ln ' * logarithmic}"
            f"{against} (p = {float(fit['p_value'].min()):.2g} at the least), so their exponents "
            'hold only for these sizes; see "fits" and "p_value"'
        )
        warnings.warn(message, FitWarning, stacklevel=2)
    return fit.assign(fits=~bent)
