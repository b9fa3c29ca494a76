import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
import xarray as xr
from hypothesis import given, settings
from scipy import stats

import qnet
from qnet._core.workers import resolve_workers
from qnet.testing import grids


def draw(rng, **parameters):
    return {"u": rng.random()}


def serial(measure, grid, **options):
    return qnet.scan(measure, grid, **{"rng": 1, "workers": 1} | options)


def test_each_value_lands_at_its_parameters():
    def measure(beta, n, tag):
        return {"product": beta * n, "row": [n, n + 1], "word": f"{tag}{n}", "even": n % 2 == 0}

    data = serial(measure, {"beta": np.array([2, 0.5]), "n": range(3, 6), "tag": "x"}, replicas=2)
    assert dict(data["row"].sizes) == {"beta": 2, "n": 3, "replica": 2, "row_0": 2}
    assert (data["product"] == data["beta"] * data["n"]).all()
    assert data["row"].sel(beta=2, n=4, replica=1).values.tolist() == [4, 5]
    assert data["word"].sel(beta=0.5, n=5, replica=0) == "x5"
    assert (data["even"].dtype, data["row"].dtype, data["tag"].item()) == (bool, np.int64, "x")
    assert (data.attrs["seed"], data.attrs["qnet_version"]) == (1, qnet.__version__)


@settings(max_examples=15)
@given(grids())
def test_a_point_does_not_depend_on_the_rest_of_the_grid(grid):
    whole = serial(draw, grid, replicas=2)
    part = serial(draw, {name: values[:0:-1] or values for name, values in reversed(grid.items())})
    assert (whole["u"].sel(part.coords) == part["u"]).sum() == part["u"].size
    assert len(np.unique(whole["u"])) == whole["u"].size


def test_equal_numbers_have_one_stream_however_they_are_written():
    spellings = [
        [1, 0.1, 0, 10**30, math.inf],
        [1.0, Fraction(1, 10), -0.0, 1e30, sympy.oo],
        [np.int32(1), sympy.Rational(1, 10), sympy.S.Zero, sympy.Integer(10) ** 30, np.inf],
    ]
    first, *others = (serial(draw, {"x": values}) for values in spellings)
    assert all(other.identical(first) for other in others)
    assert serial(draw, {"x": ["1"]})["u"].item() != first["u"][0].item()


def test_streams_are_uniform_unrelated_and_repeated_by_the_recorded_seed():
    data = serial(draw, {"x": range(40)}, replicas=40)["u"].values
    assert stats.kstest(data.ravel(), "uniform").pvalue > 0.01
    for left, right in ((data[1:], data[:-1]), (data[:, 1:], data[:, :-1])):
        assert stats.pearsonr(left.ravel(), right.ravel()).pvalue > 0.01
    for rng in (None, np.random.default_rng(2), 2**100):
        fresh = serial(draw, {"x": [0]}, rng=rng)
        assert fresh["u"].item() != data[0, 0]
        assert serial(draw, {"x": [0]}, rng=int(fresh.attrs["seed"])).identical(fresh)


def test_arrays_that_differ_are_aligned_and_padded(tmp_path):
    def measure(n):
        k = [2**n, 1]
        return {"p": xr.DataArray([0.25, 0.75], {"k": k}), "t": np.arange(n), "f": Fraction(1, n)}

    data = serial(measure, {"n": [1, 2]}).squeeze("replica")
    assert data["k"].values.tolist() == [1, 2, 4]
    np.testing.assert_array_equal(data["p"], [[0.75, 0.25, np.nan], [0.75, np.nan, 0.25]])
    np.testing.assert_array_equal(data["t"], [[0, np.nan], [0, 1]])
    data.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    assert xr.load_dataset(tmp_path / "a.nc", engine="h5netcdf").identical(data)


def test_a_series_is_aligned_by_its_index():
    degrees = {1: [3, 3, 5], 2: [5, 5, 5, 3, 4]}
    data = serial(lambda n: {"p": pd.Series(degrees[n], name="k").value_counts()}, {"n": [1, 2]})
    assert data["k"].values.tolist() == [3, 4, 5]
    np.testing.assert_array_equal(data["p"].squeeze(), [[2, np.nan, 1], [1, 1, 3]])


def test_labels_that_spell_the_same_letters_are_told_apart():
    counts = {1: pd.Series({"ab": 5}), 2: pd.Series({"a": 1, "b": 2})}
    data = serial(lambda n: {"p": counts[n]}, {"n": [1, 2]})
    assert data["p_0"].values.tolist() == ["a", "ab", "b"]
    np.testing.assert_array_equal(data["p"].squeeze(), [[np.nan, 5, np.nan], [1, np.nan, 2]])


def test_named_values_and_none_reach_the_measure():
    grid = {"law": {"low": stats.poisson(1), "high": stats.poisson(5)}, "gamma": [None, 2.5]}
    data = serial(lambda law, gamma: law.mean() + (gamma or 0), grid)["value"]
    assert data.sel(law="high").squeeze().values.tolist() == [5, 7.5]
    assert data["gamma"].values.tolist() == ["None", "2.5"]


def test_a_failing_point_is_reported_and_loses_nothing_else():
    def measure(n):
        return {"y": [1, 2] if n == 3 else 12 // n}

    with pytest.warns(qnet.ScanWarning, match=r"2 of 4.*\nn=0, replica=0: ZeroDivision") as caught:
        data = serial(measure, {"n": [1, 0, 2, 3]})
    np.testing.assert_array_equal(data["y"].squeeze(), [12, np.nan, 6, np.nan])
    assert data["failed"].values.ravel().tolist() == [False, True, False, True]
    assert "n=3, replica=0: 'y' is not numbers with the axes ()" in data.attrs["failures"]
    assert caught[0].message.data is data


def test_warnings_come_back_with_their_point():
    def measure(n):
        if n == 2:
            warnings.warn("not converged", RuntimeWarning, stacklevel=1)
        return n

    with pytest.warns(qnet.ScanWarning, match="n=2, replica=0: RuntimeWarning: not converged"):
        serial(measure, {"n": [1, 2]})


def test_workers_default_to_one_inside_a_scan_on_threads_too():
    with ThreadPoolExecutor(2) as pool:
        data = qnet.scan(lambda n: resolve_workers(None), {"n": range(600)}, executor=pool)
    assert (data["value"] == 1).all()


@pytest.mark.parametrize(
    ("result", "message"),
    [(None, "returned None"), ({"n": 1}, "'n', a name"), ({"g": object()}, "'g' must be a number")],
)
def test_a_measure_that_always_fails_raises(result, message):
    with pytest.raises(qnet.ScanError, match=f"n=1, replica=0.*{message}"):
        serial(lambda n: result, {"n": [1, 2]})


@pytest.mark.parametrize(
    ("grid", "options", "error", "message"),
    [
        ([1, 2], {}, TypeError, "grid must be a dict"),
        ({"n": []}, {}, ValueError, "at least one"),
        ({"n": [1, 1.0]}, {}, ValueError, "twice"),
        ({"n": [math.nan]}, {}, ValueError, "NaN"),
        ({"n": [object()]}, {}, TypeError, "dict of name: value"),
        ({"n": {1, 2}}, {}, TypeError, "not a set"),
        ({"replica": [1]}, {}, ValueError, "named 'replica'"),
        ({"size": [1]}, {}, TypeError, "measure does not fit"),
        ({"n": [1]}, {"replicas": 0}, ValueError, "replicas"),
        ({"n": [1]}, {"replicas": 10**12}, ValueError, "memory"),
        ({"n": range(10**12)}, {}, ValueError, "memory"),
        ({"n": [1]}, {"executor": "dask"}, TypeError, "executor"),
        ({"n": [1]}, {"executor": "dask", "workers": 2}, ValueError, "either"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(grid, options, error, message):
    with pytest.raises(error, match=message):
        qnet.scan(lambda n: pytest.fail("ran"), grid, **options)
