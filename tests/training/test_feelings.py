import json

from hetergraph.training.feelings import MOODS, exchanges, feelings, reactions


def scenario(wordings, answer):
    return "# ? " + "\n- ".join(wordings) + f"\n\n**Filters:**\n- editorial = chitchat\n\n```markdown\n{answer}\n```\n"


def test_every_written_exchange_ends_with_the_listener():
    assert [turns for turns in exchanges() if len(turns) % 2 or not all(turns)] == []


def test_peoples_reactions_are_kept_if_they_keep_to_the_others_news(tmp_path, monkeypatch):
    monkeypatch.setattr("hetergraph.training.feelings.corpus", lambda *_: [])
    said = [
        ("I lost my keys.", "Sad"),
        ("Oh no, where did you last have them?", "Neutral"),
        ("I was in the park.", "Neutral"),
        ("Oh, that is far.", "Neutral"),
        ("My cat is ill.", "Sad"),
        ("Sorry, my cat is fine.", "Neutral"),
    ]
    (folder := tmp_path / "topical-chat/conversations").mkdir(parents=True)
    content = [{"message": text, "sentiment": label} for text, label in said]
    (folder / "valid.json").write_text(json.dumps({"chat": {"content": content}}))
    assert reactions(tmp_path) == [([said[0][0]], said[1][0], [])]


def test_only_caring_answers_to_feelings_join_the_written_exchanges(tmp_path, monkeypatch):
    monkeypatch.setattr("hetergraph.training.feelings.reactions", lambda _: [])
    (folder := tmp_path / "ms-personality-chat/packages/qnamaker/docs/qnaFormat/english").mkdir(parents=True)
    text = scenario([MOODS[0], "grr"], "There, there.") + scenario(["Who made you?"], "A team.")
    (folder / "qna_chitchat_caring.qna").write_text(text)
    found = {(*said.history, said.reply) for said in feelings(tmp_path)}
    assert found >= {("grr", "There, there."), (*exchanges()[0],)}
    assert ("Who made you?", "A team.") not in found


def test_held_out_replies_are_the_listeners(tmp_path):
    (folder := tmp_path / "empathetic-dialogues/data/ed").mkdir(parents=True)
    (folder / "valid.json").write_text(json.dumps([{"dialogue": [["a", "b"], ["c", "d"]]}]))
    assert feelings(tmp_path, held_out=True) == [(["a"], "b", []), (["a", "b", "c"], "d", [])]
