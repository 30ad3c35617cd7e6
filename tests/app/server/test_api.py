import json
import re
import time

from hetergraph.app.requests import Request, record
from hetergraph.knowledge.base import Base
from hetergraph.knowledge.reading import facts_of
from tests.app.server.running import TALK, crowd, refused, running

ASKED = {"messages": TALK, "speaker": "bob"}


def test_a_reply_is_the_one_that_a_batch_gives(client, engine):
    asked = ASKED | {"to": "ann", "seed": 3, "knowledge": ["The cutter is free at six."], "profile": {"city": "Tromsø"}}
    assert client.post("/v1/reply", json=asked).json() == json.loads(record(Request(**asked).answer(engine, 0)))
    assert client.get("/v1/rooms").json() == {"rooms": []}


def test_the_servers_knowledge_is_added_and_its_profile_yields_to_the_requests(watched, db):
    base = Base(facts_of(["The cutter is free at six."]))
    with running(watched, db, [base], {"city": "Oslo"}) as client:
        client.post("/v1/reply", json=ASKED).raise_for_status()
        client.post("/v1/reply", json=ASKED | {"knowledge": ["Keys hang by the door."], "profile": ["I ski."]})
    assert [(call["knowledge"], call["profile"]) for call in watched.calls] == [
        ([base], {"city": "Oslo"}),
        (["Keys hang by the door.", base], ["I ski."]),
    ]


def test_bad_requests_are_told_what_is_wrong(client):
    for changes, phrase in [
        ({"messages": []}, "messages: "),
        ({"messages": [{"speaker": "ann"}]}, "messages.0.text: "),
        ({"messages": [TALK[0] | {"time": "0001-01-01T00:00+05:00"}]}, "time"),
        ({"to": "anne"}, "no addressee 'anne'"),
        ({"reply_to": "9"}, "no message '9'"),
        ({"knowledge": [["two", "parts"]]}, "Item 1"),
    ]:
        assert refused(client.post("/v1/reply", json=ASKED | changes), 400, phrase)
    assert refused(client.post("/v1/reply", json=ASKED | {"knowledge": ["Yes."] * 5001}), 413, "5,000 items")
    assert refused(client.get("/v1/reply"), 405)
    assert refused(client.get("/v2"), 404, "/docs")


def test_a_request_can_name_no_file_or_model(client, watched, tmp_path, tiny_model):
    (notes := tmp_path / "notes.txt").write_text("Bob lives at the lighthouse.")
    for field in ("model", "backbone", "skill", "style", "profile"):
        for path in (notes, tiny_model):
            assert refused(client.post("/v1/reply", json=ASKED | {field: str(path)}), 400, field)
    names = [str(notes), notes.as_uri()]
    assert "lighthouse" not in client.post("/v1/reply", json=ASKED | {"knowledge": names}).raise_for_status().text
    assert [call["knowledge"] for call in watched.calls] == [names]


def test_the_docs_describe_every_endpoint_and_load_only_from_the_server(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/health", "/v1/reply", "/v1/rooms/{room}/messages", "/v1/chat/completions"} <= set(paths)
    assert set(paths["/v1/reply"]["post"]["responses"]) == {"200", "4XX"}
    parts = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(parts) == 3 and all(re.match("/[^/]", part) and client.get(part).is_success for part in parts)


def test_twenty_clients_each_get_a_right_answer_or_a_429(engine, db):
    with running(engine, db, queue=4) as client:
        statuses = crowd(str(client.base_url), 20, 20, pause=lambda: time.sleep(0.2))
    assert set(statuses) == {200, 429} and statuses.total() == 400
