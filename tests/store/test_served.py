"""The HTTP server on each kind of store."""

from concurrent.futures import ThreadPoolExecutor

from tests.app.server.running import TALK, running

DEN = "/v1/rooms/den"


def test_two_servers_given_the_same_messages_at_once_store_each_once(connect, tiny_model, engine):
    from hetergraph import Engine

    def send(client):
        return sum(client.post(f"{DEN}/messages", json={"messages": [said]}).json()["added"] for said in TALK)

    [address] = connect.args
    with running(engine, address) as one, running(Engine.load(tiny_model), address) as other:
        with ThreadPoolExecutor(2) as pool:
            assert sum(pool.map(send, (one, other))) == len(TALK)
        stored = other.get(f"{DEN}/messages").json()["messages"]
        assert [(said["id"], bool(said["link"])) for said in stored] == [(said["id"], True) for said in TALK]
        assert one.post(f"{DEN}/reply", json={"speaker": "bob", "reply_to": "4"}).json()["to"] == "ann"
