import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetergraph.app.server.chats import Chat
from tests.app.server.running import TALK, running
from tests.store.rooms import quick

GROUP = [{"role": "user", "name": said["speaker"], "content": said["text"]} for said in TALK]
HELLO = {"role": "user", "content": "hello"}


def official(client, key="unused"):
    return openai.OpenAI(base_url=f"{client.base_url}/v1", api_key=key, max_retries=0)


@pytest.fixture
def complete(client):
    with official(client) as api:
        yield lambda **options: api.chat.completions.create(**{"model": "hetergraph", "messages": GROUP} | options)


def test_names_are_speakers_and_the_answer_is_the_engines_reply(complete, client):
    done = complete(seed=5, temperature=0.2, extra_body={"speaker": "bob"})
    messages = [{"speaker": said["speaker"], "text": said["text"]} for said in TALK]
    reply = client.post("/v1/reply", json={"messages": messages, "speaker": "bob", "reply_to": "4", "seed": 5}).json()
    openai.types.chat.ChatCompletion.model_validate(done.model_dump())
    assert (done.choices[0].message.content, done.choices[0].hetergraph, reply["to"]) == (reply["text"], reply, "ann")
    assert 0 < done.usage.completion_tokens == done.usage.total_tokens - done.usage.prompt_tokens


def test_a_stream_adds_up_to_the_same_choices(complete, client):
    whole = complete(n=2)
    with official(client) as api:
        options = {"n": 2, "stream_options": {"include_usage": True}}
        with api.chat.completions.stream(model="hetergraph", messages=GROUP, **options) as stream:
            streamed = stream.get_final_completion()
    for done in (whole, streamed):
        assert [(each.index, each.finish_reason) for each in done.choices] == [(0, "stop"), (1, "stop")]
    assert [each.message.content for each in streamed.choices] == [each.message.content for each in whole.choices]
    assert streamed.usage == whole.usage


def test_stop_and_max_tokens_cut_the_reply(complete):
    text = complete().choices[0].message.content
    [stopped], [limited] = complete(stop=["", text[4:7]]).choices, complete(max_tokens=1).choices
    assert (stopped.message.content, stopped.finish_reason) == (text[: text.index(text[4:7])], "stop")
    assert len(limited.message.content) < len(text) and limited.finish_reason == "length"


def test_the_client_raises_its_own_errors(complete):
    with pytest.raises(openai.NotFoundError) as caught:
        complete(model="HuggingFaceTB/SmolLM2-135M-Instruct")
    assert (caught.value.code, caught.value.param) == ("model_not_found", "model")
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    for options, param in [
        ({"messages": [{"role": "user", "content": picture}]}, "messages.0.content"),
        ({"response_format": {"type": "json_object"}}, "response_format.type"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"messages": [{"role": "system", "content": "Be brief."}], "stream": True}, None),
    ]:
        with pytest.raises(openai.BadRequestError) as caught:
            complete(**options)
        assert (caught.value.type, caught.value.param) == ("invalid_request_error", param)


def test_the_token_is_the_api_key(engine, db):
    with running(engine, db, token="sesame") as client, official(client, "sesame") as api:
        assert [model.id for model in api.models.list()] == [api.models.retrieve("hetergraph").id] == ["hetergraph"]
        with pytest.raises(openai.AuthenticationError):
            api.with_options(api_key="barley").models.list()


def asked(*messages, has_profile=False, **options):
    return Chat(model="hetergraph", messages=messages, **options).request(has_profile=has_profile)


def test_system_messages_give_a_profile_and_knowledge():
    told = {"role": "system", "content": "You're Bo and your cat follows you.\nI ski. The shop shuts at six."}
    result = {"role": "tool", "content": [{"type": "text", "text": "It is raining."}]}
    persona, facts = ["I am Bo and my cat follows me.", "I ski."], ["The shop shuts at six.", "It is raining."]
    request = asked(told, HELLO, {"role": "assistant", "content": None}, result)
    assert (request.profile, request.knowledge, len(request.messages)) == (persona, facts, 1)
    request = asked(told, HELLO, has_profile=True)
    assert (request.profile, request.knowledge) == ([], [facts[0], *persona])


def test_a_dialogue_is_a_chain_and_the_assistant_keeps_its_name():
    request = asked(HELLO, {"role": "assistant", "name": "bo", "content": "hi"}, HELLO)
    assert (request.speaker, [said.reply_to for said in request.room()]) == ("bo", [None, "1", "2"])
    assert {said.reply_to for said in asked(*GROUP).room()} == {None}


@quick
@given(st.text(), st.none() | st.text(max_size=3))
def test_any_system_text_and_any_name_make_a_sound_request(text, name):
    request = asked({"role": "system", "content": text}, HELLO | {"name": name})
    request.check()
    assert [said.text for said in request.room()] == ["hello"]
