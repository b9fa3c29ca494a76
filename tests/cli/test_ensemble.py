import json

import pytest


def test_ensemble_prints_its_numbers(command):
    status, output, _ = command("ensemble", "-n", "1e30", "--beta", 0.8, "--json")
    result = json.loads(output)
    assert (status, result["phase"], result["clustering_exponent"]) == (0, "quasi-geometric", 0.5)
    assert result["clustering"] == pytest.approx(5.0731757e-16, rel=1e-6, abs=0)
    status, output, _ = command("ensemble", "--n", "inf", "--beta", 2, "--gamma", 3)
    assert ["entropy", "per", "link", "2"] in [line.split() for line in output.splitlines()]
    assert command("ensemble", "-n", 1000, "--beta", 0, "--gamma", 2)[0] == 0
    status, output, errors = command("ensemble", "-n", 5, "--beta", 2)
    assert (status, output, len(errors)) == (1, "", 1)
