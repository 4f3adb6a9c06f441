"""The exceptions."""

import enum
from collections.abc import Mapping
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


class Status(enum.IntEnum):
    """The numbers of polyfat/base.h."""

    INVALID_ARGUMENT = 1
    OUT_OF_MEMORY = 2
    UNSUPPORTED = 3
    NOT_FOUND = 4
    AMBIGUOUS = 5
    EXISTS = 6
    BUSY = 7
    IO = 8
    LIMIT = 9
    FORMAT = 20
    CORRUPT = 21
    VERSION = 22
    NO_IMAGE = 40
    COMPILE = 41
    IMAGE_REJECTED = 42
    LAUNCH = 43
    NO_DRIVER = 60
    NO_DEVICE = 61
    DRIVER = 62
    OUT_OF_DEVICE_MEMORY = 63
    DEVICE_LOST = 64
    FORKED = 65
    SHUT_DOWN = 66


class Error(Exception):
    """A failure, with the cause and the remedy in its message."""

    def __init__(self, message: str, status: int = Status.INVALID_ARGUMENT) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = Status(status)

    def __str__(self) -> str:
        return self.message


class ArgumentError(Error, TypeError, ValueError):
    """An argument has the wrong type, dtype, device, layout or value. The message names it."""


def choose(name: str, value: K, choices: Mapping[K, T]) -> T:
    if value not in choices:
        raise ArgumentError(f"{name} is {value!r}, and must be one of {', '.join(map(repr, choices))}")
    return choices[value]
