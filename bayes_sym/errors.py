"""The errors that the package raises."""


class BayesSymError(Exception):
    """The base of every error of this package."""


class UndefinedError(BayesSymError):
    """The quantity does not exist. The message says why and where."""


class ImpossibleError(UndefinedError):
    """The data have no probability."""


class EndlessFallError(UndefinedError):
    """An expected loss is least towards an infinite end of the decisions."""


class NumericalError(BayesSymError):
    """The digits that were asked for could not be reached."""


class TieError(NumericalError):
    """A search found several points that its digits cannot tell apart. `near` is the first coordinate of one."""

    def __init__(self, message: str, near: float = 0.0) -> None:
        super().__init__(message)
        self.near = near


class NotAttainedError(NumericalError):
    """A search ran to an end, or to a pole, without reaching a root or a minimum."""


class EscapeError(NotAttainedError):
    """A search ran off to infinity."""


class ModelError(BayesSymError):
    """The input is malformed."""


def require_option(value: object, what: str, *options: str | None) -> None:
    """Refuse anything but one of some words."""
    if not isinstance(value, str | None) or value not in options:
        *others, last = (f'"{each}"' if each else "None" for each in options)
        raise ModelError(f"{what} is {', '.join(others)} or {last}, not {value!r}")
