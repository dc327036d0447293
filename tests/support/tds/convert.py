"""Conversions between types. Like the real server's, they round numbers and cut texts."""

import datetime
import decimal
import re
import struct
import uuid
from functools import lru_cache
from typing import Any, Callable

from tests.support.tds.types import (BINARIES, DAY, EXACT, FLOATS, INTEGERS, MAX, SECOND, TEXTS,
                                     TIMES, UNICODE, Moment, SqlError, Type, units, unsupported)

Converter = Callable[[Any], Any]

DIGITS = decimal.Context(prec=80, rounding=decimal.ROUND_HALF_UP)
NUMBERS = {*INTEGERS, *EXACT, *FLOATS, "bit"}
YEAR_1900 = (datetime.date(1900, 1, 1).toordinal() - 1) * DAY
ISO = re.compile(r"(?:(\d{4})-(\d\d)-(\d\d))?[T ]?(?:(\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?"
                 r" ?(?:Z|([+-])(\d\d):(\d\d))?")


def read_moment(text: str, to: Type) -> Moment:
    found = ISO.fullmatch(text.strip())
    if not found or to.name.endswith("datetime") and (len(found[7] or "") > 3 or found[8]):
        raise ValueError(text)
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    days = datetime.date(year, month, day).toordinal() - 1 if found[1] else YEAR_1900 // DAY
    datetime.time(hour, minute, second)
    ticks = days * DAY + ((hour * 60 + minute) * 60 + second) * SECOND
    ticks += int((found[7] or "").ljust(7, "0")[:7])
    offset = int(found[8] + "1") * (int(found[9]) * 60 + int(found[10])) if found[8] else 0
    return Moment(ticks - offset * 60 * SECOND, offset)


def write_moment(value: Moment, type: Type) -> str:
    days, ticks = divmod(value.ticks + value.offset * 60 * SECOND, DAY)
    seconds, fraction = divmod(ticks, SECOND)
    date = datetime.date.fromordinal(days + 1).isoformat()
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    clock += f".{fraction:07}"[:type.scale + 1] if fraction else ""
    zone = "{}{:02}:{:02}".format("+-"[value.offset < 0], *divmod(abs(value.offset), 60))
    return {"date": date, "time": clock, "datetimeoffset": f"{date}T{clock}{zone}"}.get(
        type.name, f"{date}T{clock}")


def fit_moment(value: Moment, to: Type) -> Moment:
    if to.name != "datetimeoffset":
        value = Moment(value.ticks + value.offset * 60 * SECOND)
    if to.name == "date":
        return Moment(value.ticks // DAY * DAY)
    if to.name == "datetime":
        return Moment((value.ticks * 300 + SECOND // 2) // SECOND * SECOND // 300)
    step = 60 * SECOND if to.name == "smalldatetime" else 10 ** (7 - to.scale)
    ticks = (value.ticks + step // 2) // step * step
    return Moment(ticks % DAY if to.name == "time" else ticks, value.offset)


def fit_number(value: Any, to: Type) -> Any:
    if to.name == "bit":
        return int(value != 0)
    if to.name in FLOATS:
        return struct.unpack("f", struct.pack("f", value))[0] if to.name == "real" else float(value)
    if to.name in EXACT:
        value = DIGITS.quantize(decimal.Decimal(value), decimal.Decimal(1).scaleb(-to.scale))
        fits = value.copy_abs() < 10 ** (to.size - to.scale)
    else:
        value, half = int(value), 1 << 8 * to.width - 1
        fits = 0 <= value < 256 if to.name == "tinyint" else -half <= value < half
    if not fits:
        raise SqlError(8115, f"Arithmetic overflow error converting to data type {to.name}.")
    return value


def read_number(text: str, to: Type) -> Any:
    if to.name in FLOATS:
        return float(text)
    if not re.fullmatch(r" *[+-]?\d+(\.\d*)? *" if to.name in EXACT else r" *[+-]?\d+ *", text):
        raise ValueError(text)
    return decimal.Decimal(text)


def fit_text(text: str, to: Type) -> str:
    if to.name not in UNICODE:
        text = text.encode("cp1252", "replace").decode("cp1252")
    if to.size != MAX and units(text) > to.size:
        cut = text.encode("utf-16-le", "surrogatepass")[:2 * to.size]
        text = cut.decode("utf-16-le", "surrogatepass")
    return text + " " * (to.size - units(text)) if to.name in ("char", "nchar") else text


def fit_binary(value: bytes, to: Type) -> bytes:
    value = value if to.size == MAX else value[:to.size]
    return value if to.varies else value.ljust(to.size, b"\0")


def choose(of: Type, to: Type, style: int | None) -> Converter:
    text = of.name in TEXTS
    if to.name in TEXTS:
        if text:
            return lambda v: fit_text(v, to)
        if of.name in TIMES and (style == 126 or of.name in ("date", "time")):
            return lambda v: fit_text(write_moment(v, of), to)
        if of.name in BINARIES and style == 2:
            return lambda v: fit_text(v.hex().upper(), to)
        if of.name in BINARIES and to.name in UNICODE and not style:
            return lambda v: fit_text(v.decode("utf-16-le", "surrogatepass"), to)
        if of.name == "uniqueidentifier":
            return lambda v: fit_text(str(v).upper(), to)
        if of.name in INTEGERS or of.name in ("bit", "decimal"):
            return lambda v: fit_text(format(decimal.Decimal(v), "f"), to)
    elif to.name in NUMBERS and (text or of.name in NUMBERS):
        return lambda v: fit_number(read_number(v, to) if text else v, to)
    elif to.name in TIMES and (text or of.name in TIMES):
        return lambda v: fit_moment(read_moment(v, to) if text else v, to)
    elif to.name in BINARIES and (of.name in BINARIES or text and style == 2):
        return lambda v: fit_binary(bytes.fromhex(v) if text else v, to)
    elif to.name in BINARIES and of.name in ("nchar", "nvarchar") and not style:
        return lambda v: fit_binary(v.encode("utf-16-le", "surrogatepass"), to)
    elif to.name == "uniqueidentifier" and text:
        return uuid.UUID
    raise unsupported(f"the conversion of {of.name} to {to.name}")


@lru_cache(maxsize=None)
def converter(of: Type, to: Type, style: int | None = None) -> Converter:
    roomy = to.size == MAX or to.varies and MAX != of.size <= to.size
    if of.name == "null" or of[:3] == to[:3] or of.name == to.name and roomy:
        return lambda value: value
    convert = choose(of, to, style)

    def checked(value: Any) -> Any:
        try:
            return None if value is None else convert(value)
        except (ValueError, decimal.InvalidOperation):
            raise SqlError(241 if to.name in TIMES else 8114,
                           f"Conversion failed from {of.name} to {to.name}.") from None
    return checked


def storer(of: Type, to: Type, strict: bool) -> Converter:
    """For INSERT and UPDATE, which under ANSI_WARNINGS refuse to cut anything but spaces."""
    convert = converter(of, to)
    if not strict or to.size == MAX or not ({of.name, to.name} <= TEXTS
                                            or {of.name, to.name} <= BINARIES):
        return convert

    def store(value: Any) -> Any:
        if value and (units(value.rstrip(" ")) if to.name in TEXTS else len(value)) > to.size:
            raise SqlError(8152, "String or binary data would be truncated.")
        return convert(value)
    return store
