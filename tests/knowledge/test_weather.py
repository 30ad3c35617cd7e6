import datetime as dt
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.casting import Person
from hetergraph.conversation import Room, Utterance
from hetergraph.knowledge.facts import Kind, Knowledge, Query
from hetergraph.knowledge.weather import OpenMeteo
from hetergraph.knowledge.whereabouts import asked

TODAY = dt.date(2026, 12, 23)  # a Wednesday
PLACES = [
    {"name": "Paris", "latitude": 48.9, "longitude": 2.3, "country": "France", "country_code": "FR"},
    {"name": "Paris", "latitude": 33.7, "longitude": -95.6, "country": "United States", "admin1": "Texas"},
]
DAILY = {
    "time": [str(TODAY + dt.timedelta(days)) for days in range(16)],
    "weather_code": [3, 61, *[None] * 14],
    "temperature_2m_min": [-0.2] * 16,
    "temperature_2m_max": [7.6] * 16,
    "precipitation_probability_max": [10, 80, *[None] * 14],
    "precipitation_sum": [2.4] * 16,
    "wind_speed_10m_max": [14.2] * 16,
}


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        url, fault = urlsplit(self.path), self.server.faults.get(urlsplit(self.path).path)
        self.server.asked.append(parameters := dict(parse_qsl(url.query)))
        found = [place for place in PLACES if place["name"].lower() == parameters.get("name", "").lower()]
        answer = {"daily": DAILY} if url.path == "/forecast" else {"results": found} if found else {}
        if fault == "hang":
            self.server.over.wait(5)
        if fault in ("hang", "drop"):
            return
        status, body = fault if isinstance(fault, tuple) else (200, json.dumps(answer))
        self.send_response(status)
        self.end_headers()
        with suppress(OSError):
            while fault == "drip" and not self.server.over.wait(0.05):
                self.wfile.write(b" ")
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.asked, server.faults, server.over = [], {}, threading.Event()
        server.urls = [f"http://127.0.0.1:{server.server_port}/{path}" for path in ("search", "forecast")]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


def thread(*texts):
    """Ann and the bot take turns."""
    return [Utterance(str(n), who, who, text) for n, text in enumerate(texts) for who in [("Ann", "bot")[n % 2]]]


def find(service, *texts, timeout=5):
    said, weather = thread(*texts), OpenMeteo(*service.urls, timeout)
    assert isinstance(weather, Knowledge)
    return weather.find(Query(Room("chat", tuple(said)), Person("bot", "bot"), said, None, None))


def test_a_forecast_is_a_row_with_units_and_only_the_place_is_sent(service):
    [fact] = find(service, "My secret date is tomorrow. Will it rain in Paris then?")
    assert fact.kind is Kind.ROW
    assert fact.text == (
        "city: Paris; country: France; date: tomorrow, Thursday 24 December; conditions: light rain; "
        "temperature: 0 to 8 °C; precipitation: 80% chance; rain or snow: 2.4 mm; wind: 14 km/h"
    )
    assert fact.sources[0].origin == "Open-Meteo.com forecast for Paris, France, 2026-12-24"
    where = {"latitude": "48.9", "longitude": "2.3", "timezone": "auto"}
    series = ",".join([*DAILY][1:])
    assert service.asked == [{"name": "Paris", "count": "20"}, {"daily": series, "forecast_days": "16", **where}]


@pytest.mark.parametrize("place", ["Paris, Texas", "paris, tx", "Paris, US"])
def test_a_region_picks_among_places_of_one_name(service, place):
    rows = find(service, f"weather in {place} this weekend?")
    assert [row.sources[0].origin[-26:] for row in rows] == [f" United States, 2026-12-{day}" for day in (26, 27)]
    assert "conditions" not in rows[0].text


@pytest.mark.parametrize(
    "texts",
    [
        ["I live in Paris"],
        ["should I raise the temperature for PLA?"],
        ["I'm under the weather in Paris"],
        ["what's the weather like in the morning?"],
        ["is it raining in https://intranet.example/secret"],
        ["nice weather for Ann"],
        ["Is it raining in Paris?", "No.", "Any good restaurants in Paris?"],
        ["Is it raining in Paris?", "No.", "thanks"],
        ["How's the weather?", "Which city?", "oh, I don't know"],
    ],
)
def test_nothing_is_sent_unless_the_weather_of_a_place_is_asked(service, texts):
    assert find(service, *texts) == [] and service.asked == []


@pytest.mark.parametrize(
    ("texts", "place", "days"),
    [
        (["how cold is it in new york right now"], "new york", [0]),
        (["Tromsø weather on Friday?"], "Tromsø", [2]),
        (["What's the forecast for Rio de Janeiro next Wednesday?"], "Rio de Janeiro", [7]),
        (["Will it snow in Salt Lake City on the 2nd?"], "Salt Lake City", [10]),
        (["Is it sunny in Nice on January 3rd?"], "Nice", [11]),
        (["Will it rain in St. Louis in three days?"], "St. Louis", [3]),
        (["Weather for Oslo next week"], "Oslo", [5, 6, 7, 8, 9, 10, 11]),
        (["Weather in Oslo on 31 February?"], "Oslo", []),
        (["Will it rain tomorrow?", "Which city?", "bergen"], "bergen", [1]),
        (["Will it rain in Oslo tomorrow?", "No.", "what about Bergen?"], "Bergen", [1]),
        (["Will it rain in Oslo?", "No.", "and the day after tomorrow?"], "Oslo", [2]),
        (["I'm flying to Oslo", "Nice!", "what's the weather there?"], "Oslo", [0]),
    ],
)
def test_the_place_and_days_come_from_the_thread(texts, place, days):
    wanted = asked(thread(*texts), "bot")
    assert (wanted.place.name, [(date - TODAY).days for date in wanted.dates(TODAY)]) == (place, days)


WORDS = "weather in for , Oslo of San next week Friday 99th 0th may 2026-13-01 two days today's ſun İn ? there".split()  # noqa: SIM905


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join))
def test_what_would_be_sent_is_a_few_words_of_the_message(text):
    if wanted := asked(thread(f"weather in {text}"), "bot"):
        assert wanted.place.name in text and len(wanted.place.name.split()) <= 4
        assert all(date >= TODAY for date in wanted.dates(TODAY))


@pytest.mark.parametrize("path", ["/search", "/forecast"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hang", "within 0.5 seconds"),
        ("drip", "within 0.5 seconds"),
        ("drop", "cannot be reached"),
        ((429, '{"error": true, "reason": "Too many requests"}'), "429 (Too many requests)"),
        ((302, ""), "answered 302"),
        ((200, "<html>Log in</html>"), "not what its API describes"),
        ((200, json.dumps({"results": 1, "daily": {**DAILY, "weather_code": []}})), "not what its API describes"),
        ((200, " " * (2 << 20)), "over 1 MiB"),
    ],
)
def test_a_failing_service_gives_a_note_and_no_fact(service, capsys, path, fault, cause):
    service.faults[path] = fault
    assert find(service, "Is it raining in Paris?", timeout=0.5 if "seconds" in cause else 5) == []
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Is it raining in Atlantis?", "'Atlantis': Open-Meteo knows no such place"),
        ("Is it raining in Paris, Ontario?", "no such place in Ontario"),
        ("Did it rain in Paris yesterday?", "'yesterday' is not between 2026-12-23 and 2027-01-07"),
    ],
)
def test_an_unknown_place_or_a_day_out_of_reach_gives_a_note_and_no_fact(service, capsys, text, cause):
    assert find(service, text) == []
    assert cause in capsys.readouterr().err
