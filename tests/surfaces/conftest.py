import pytest

from bayes_sym.surfaces.cli import main


@pytest.fixture
def command(capsys):
    """Runs `bayes-sym`, and gives its status, its output and its errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
