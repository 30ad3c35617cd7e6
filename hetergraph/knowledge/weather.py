"""Open-Meteo's forecast as knowledge. Of a chat, it is sent a place's name and nothing else."""

import datetime as dt
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import httpx
import msgspec

from hetergraph.knowledge.facts import Fact, Query
from hetergraph.knowledge.items import facts_in
from hetergraph.knowledge.whereabouts import Asked, Place, asked
from hetergraph.progress import stderr

T = TypeVar("T")

DAYS = 16  # as far as the forecast goes
MOST_BYTES = 1 << 20
ORIGIN = "Open-Meteo.com"
CONDITIONS = {  # by WMO code
    0: "clear",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "freezing fog",
    51: "light drizzle",
    53: "drizzle",
    55: "dense drizzle",
    56: "freezing drizzle",
    57: "dense freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "freezing rain",
    67: "heavy freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    85: "snow showers",
    86: "heavy snow showers",
    80: "light showers",
    81: "showers",
    82: "violent showers",
    95: "thunderstorm",
    96: "thunderstorm with hail",
    99: "thunderstorm with heavy hail",
}


class Location(msgspec.Struct):
    name: str
    latitude: float
    longitude: float
    country: str = ""
    country_code: str = ""
    admin1: str = ""

    def lies_in(self, region: str) -> bool:
        """A country or a state, by name or for short: "Norway", "NO", "UK", "Texas", "TX"."""
        initials = "".join(word[0] for word in self.country.split())
        names = (self.country, self.admin1, self.country_code, initials, initials + "A" * (self.country_code == "US"))
        is_state = len(region) == 2 and re.match(".*".join(map(re.escape, region)), self.admin1, re.IGNORECASE)
        return bool(is_state) or region.casefold() in map(str.casefold, names)


class Locations(msgspec.Struct):
    results: list[Location] = []  # left out when there are none


class Daily(msgspec.Struct):
    """From today on, by the place's own clock. The API's default units are °C, mm and km/h."""

    time: list[dt.date]
    weather_code: list[int | None]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]
    precipitation_probability_max: list[float | None]
    precipitation_sum: list[float | None]
    wind_speed_10m_max: list[float | None]

    def __post_init__(self) -> None:
        if not self.time or any(len(series) != len(self.time) for series in msgspec.structs.astuple(self)):
            raise ValueError("the series are empty, or of different lengths")

    def cells(self, date: dt.date) -> dict[str, str | None]:
        ahead = self.time.index(date)
        _, code, low, high, chance, amount, wind = (series[ahead] for series in msgspec.structs.astuple(self))
        return {
            "date": f"{('today, ', 'tomorrow, ', '')[min(ahead, 2)]}{date:%A} {date.day} {date:%B}",
            "conditions": CONDITIONS.get(code),
            "temperature": None if low is None or high is None else f"{round(low)} to {round(high)} °C",
            "precipitation": None if chance is None else f"{chance:.0f}% chance",
            "rain or snow": None if amount is None else f"{amount:g} mm",
            "wind": None if wind is None else f"{wind:.0f} km/h",
        }


class Forecast(msgspec.Struct):
    daily: Daily


class NoForecast(Exception):
    """Says why."""


@dataclass(frozen=True)
class OpenMeteo:
    geocoding_url: str = "https://geocoding-api.open-meteo.com/v1/search"
    forecast_url: str = "https://api.open-meteo.com/v1/forecast"
    timeout: float = 5.0  # seconds, for each of the two requests

    def find(self, query: Query) -> list[Fact]:
        """A row for each day asked about. What goes wrong is a note, since a reply can do without."""
        if not (wanted := asked(query.thread, query.speaker.id)):
            return []
        try:
            with httpx.Client(timeout=self.timeout) as client:
                return list(self._rows(client, wanted))
        except NoForecast as cause:
            stderr.print(f"No forecast for {wanted.place.name!r}: {cause}.")
            return []

    def _rows(self, client: httpx.Client, wanted: Asked) -> Iterator[Fact]:
        found = self._locate(client, wanted.place)
        where = {"latitude": found.latitude, "longitude": found.longitude}
        series = ",".join(Daily.__struct_fields__[1:])
        when = {"timezone": "auto", "forecast_days": str(DAYS)}
        daily = self._get(client, self.forecast_url, Forecast, daily=series, **where, **when).daily
        if not (dates := [date for date in wanted.dates(daily.time[0]) if date in daily.time]):
            raise NoForecast(f"{wanted.day!r} is not between {daily.time[0]} and {daily.time[-1]}")
        name = ", ".join(dict.fromkeys(filter(None, (found.name, found.admin1, found.country))))
        for date in dates:
            row = {"city": found.name, "country": found.country, **daily.cells(date)}
            yield from facts_in(row, f"{ORIGIN} forecast for {name}, {date}")

    def _locate(self, client: httpx.Client, place: Place) -> Location:
        """What follows a comma picks among places of one name. In lower case it may be any word, and binds less."""
        found = self._get(client, self.geocoding_url, Locations, name=place.name, count=20).results
        within = [location for location in found if place.region and location.lies_in(place.region)]
        if not (found := within if within or place.region[:1].isupper() else found):
            raise NoForecast(f"Open-Meteo knows no such place{f' in {place.region}' if place.region else ''}")
        return found[0]

    def _get(self, client: httpx.Client, url: str, shape: type[T], **parameters: str | float) -> T:
        body, deadline = b"", time.monotonic() + self.timeout
        try:
            with client.stream("GET", httpx.URL(url).copy_merge_params(parameters)) as response:
                for chunk in response.iter_bytes():
                    if len(body := body + chunk) > MOST_BYTES:
                        raise NoForecast(f"Open-Meteo's answer is over {MOST_BYTES >> 20} MiB")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the answer comes too slowly")
            if not response.is_success:
                reason = re.search(rb'"reason"\s*:\s*"([ -!#-~]{1,200})', body)
                detail = f" ({reason[1].decode()})" if reason else ""
                raise NoForecast(f"Open-Meteo answered {response.status_code}{detail}")
            return msgspec.json.decode(body, type=shape)
        except httpx.TimeoutException as error:
            raise NoForecast(f"Open-Meteo did not answer within {self.timeout:g} seconds") from error
        except httpx.HTTPError as error:
            raise NoForecast(f"Open-Meteo cannot be reached ({error})") from error
        except (msgspec.DecodeError, UnicodeError) as error:
            raise NoForecast(f"Open-Meteo's answer is not what its API describes ({error})") from error
