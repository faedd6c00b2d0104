"""The errors that the package raises."""


class BayesSymError(Exception):
    """The base of every error of this package."""


class UndefinedError(BayesSymError):
    """The quantity does not exist. The message says why and where."""


class NumericalError(BayesSymError):
    """The digits that were asked for could not be reached."""


class ModelError(BayesSymError):
    """The input is malformed."""
