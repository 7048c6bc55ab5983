"""The kinds of value that settings have."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _listed(value: object) -> object:
    """Take Kaldi's `140,100,60`, and a single value, for a list."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value if isinstance(value, list) else [value]


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number, not yes or no")
    return value


def _odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("expected an odd number")
    return number


_NUMBER = BeforeValidator(_not_boolean)
LIST = BeforeValidator(_listed)
Count = Annotated[int, _NUMBER, Field(ge=1)]
OddCount = Annotated[Count, AfterValidator(_odd)]
CountOrZero = Annotated[int, _NUMBER, Field(ge=0)]
Positive = Annotated[float, _NUMBER, Field(gt=0)]
NonNegative = Annotated[float, _NUMBER, Field(ge=0)]
Counts = Annotated[list[Count], LIST, Field(min_length=1)]
Share = Annotated[NonNegative, Field(le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def built_in_or_own(*built_in: str) -> AfterValidator:
    """For a setting that may name a class or a function in the user's code."""

    def checked(name: str) -> str:
        if name not in built_in and not all(name.rpartition(":")):
            raise ValueError(f"expected {', '.join((*built_in, 'FILE.py:NAME'))} or MODULE:NAME")
        return name

    return AfterValidator(checked)
