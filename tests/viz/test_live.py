import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from hetergraph.store import open_store
from hetergraph.store.merging import ingest
from tests.app.server.running import Watched, running
from tests.viz.rooms import KITCHEN, REPLY

NAME, ADDRESS = "#<b>kitchen</b>", "/v1/rooms/%23%3Cb%3Ekitchen%3C%2Fb%3E"
TOKEN, PATIENT = "sesame", {"timeout": 60_000}
ROWS = ".row .text"


class Sourced(Watched):
    """The tiny model's random weights cannot be relied on to draw on anything."""

    def reply(self, *given, **options):
        return replace(super().reply(*given, **options), sources=REPLY.sources)


@pytest.fixture(autouse=True)
def client(watched, tmp_path):
    with open_store(tmp_path / "store.db", create=True) as store:
        ingest(store, [KITCHEN], into=NAME)
    with running(watched, tmp_path / "store.db", token=TOKEN) as client:
        client.auth = ("", TOKEN)
        yield client


@pytest.fixture
def watched(engine):
    return Sourced(engine)


@pytest.fixture
def page(browser, client):
    """The room's page, reached from the list. The test fails if it throws, or turns to another host."""
    page, trouble = browser.new_page(http_credentials={"username": "", "password": TOKEN}), []
    own = (f"{client.base_url}/", "data:")
    page.route("**", lambda route: route.continue_() if route.request.url.startswith(own) else route.abort())
    page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
    page.on("pageerror", lambda error: trouble.append(error))
    page.clock.install()
    page.goto(str(client.base_url))
    page.get_by_role("link", name=NAME).click()
    expect(page.locator(ROWS)).to_have_count(len(KITCHEN))
    yield page
    page.close()
    assert trouble == []


def generate(page, speaker):
    page.fill("#speaker", speaker)
    with page.expect_response("**/reply", **PATIENT) as answered:
        page.click("#generate")
    expect(page.locator("#generate")).to_be_enabled()
    return answered.value.json()


def test_a_generated_reply_joins_the_graph_with_its_sources(page):
    page.select_option("#addressee", "cai")
    reply = generate(page, "bob")
    assert (reply["speaker"], reply["to"], reply["reply_to"]) == ("bob", "cai", "keys-1")
    assert page.locator(".row.generated .text").text_content() == reply["text"]
    expect(page.locator(".row.lit .name")).to_have_text(["cai", "dee", "bob"])
    expect(page.locator("#rail [data-from='5'] .reply")).to_have_count(1)
    expect(page.locator("#rail .triple")).to_have_count(len(REPLY.sources))
    expect(page.locator("#details")).to_contain_text("three leeks")


def test_generating_again_replaces_the_reply_which_is_stored_only_when_kept(page, client, watched):
    page.click("#message-0")
    page.check("#answer")
    generate(page, "dee")
    reply = generate(page, "<i>zed</i>")
    expect(page.locator(".row .name")).to_have_text([*(said.speaker for said in KITCHEN), "<i>zed</i>"])
    assert [(call["reply_to"], call["seed"]) for call in watched.calls] == [("soup-1", 0), ("soup-1", 1)]
    assert client.get("/v1/rooms").json()["rooms"][0]["messages"] == 5
    page.click("#keep")
    expect(page.locator("#caption")).to_contain_text("6 messages", **PATIENT)
    [kept] = client.get(f"{ADDRESS}/messages?last=1").json()["messages"]
    assert (kept["text"], kept["reply_to"], kept["bot"]) == (reply["text"].strip(), "soup-1", True)


def test_a_refusal_is_shown_and_new_messages_are_offered(page, client):
    page.select_option("#addressee", "bob")
    generate(page, "bob")
    expect(page.locator("#status")).to_contain_text("both the speaker and the addressee")
    client.post(f"{ADDRESS}/messages", json={"messages": [{"id": "new", "speaker": "cai", "text": "<b>found</b>"}]})
    page.clock.fast_forward(5000)
    page.click("#refresh")
    expect(page.locator(ROWS).last).to_have_text("<b>found</b>")


def test_the_docs_work_with_no_other_host(page, client):
    page.goto(f"{client.base_url}/docs")
    expect(page.get_by_text("/v1/chat/completions")).to_be_visible(**PATIENT)
