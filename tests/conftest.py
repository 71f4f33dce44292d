import json
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from dagmata.cli.app import run as run_command
from tests.paths import SHARED

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and workloads, which a bare clone lacks."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the corpora are not beside this checkout")
    return SHARED


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: ``cli("stats", path, "--json").records``."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            run_command([str(argument) for argument in arguments])
        return Outcome(int(stop.value.code or 0), *capsys.readouterr())

    return run
