"""Miniatures of the grounded corpora, in their own formats."""

import csv
import json

from hetergraph.training.grounded import WIZARD_HELD_OUT


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def wizard_dialogue(number):
    facts = [[f"The beast{number} is an animal of the hills."], [f"A beast{number} eats mostly grass and roots."]]
    turns = [[f"i like the beast{number}", "it is an animal of the hills"], ["what do they eat?", "grass and roots"]]
    return {"meta": facts, "dialogue": turns}


def lay_out(folder):
    put(folder / "wizard-of-wikipedia/data/wow/valid.json", [wizard_dialogue(n) for n in range(20 + WIZARD_HELD_OUT)])

    pairs = [["none", "Do you ski?"], ["Where should I go?", "Big Bear."], ["Thanks", "Any time"]]
    used = [["Skiing is a sport done on snow."], ["Big Bear has snow until April."], []]
    put(folder / "wizard-of-internet/data/wit/valid.json", [{"meta": ["I ski."], "dialogue": pairs, "KB": used}])

    record = {"movieName": "Reef", "introduction": "A shark film.", "cast": ["Al as Bo"], "year": "1975"}
    scenes = {"1": "The boat sinks. They swim.", "2": "Night.", "3": "Day."}
    put(folder / "cmu-dog/WikiData/Reef.json", {"wikiDocumentIdx": 7, "0": record, **scenes})
    said = [("a", 0, "Hi!"), ("a", 0, "Seen\n it?"), ("b", 0, "Yes, twice."), ("a", 1, "Poor boat.")]
    history = [{"uid": who, "docIdx": section, "text": text} for who, section, text in said]
    put(folder / "cmu-dog/Conversations/test/1.json", {"wikiDocumentIdx": 7, "history": history})

    events = [
        {"type": "chat", "sender": "user", "message": "Anything by Herbert?"},
        {"type": "action", "sender": "assistant", "metadata": {"path": [1, [["Herbert", "~written_by", "Dune"]], ""]}},
        {"type": "chat", "sender": "assistant", "message": "He wrote Dune."},
        {"type": "action", "sender": "user", "metadata": {"path": [1, [["Dune", "has_genre", "Fiction"]], ""]}},
        {"type": "chat", "sender": "user", "message": "I like fiction."},
    ]
    put(walks := folder / "opendialkg/data/dialKG/data/valid.csv", "")
    with walks.open("w", newline="") as file:
        csv.writer(file).writerows([["Messages"], [json.dumps(events)]])

    put(folder / "clinc150/data/domains.json", {"small_talk": ["greeting"]})
    put(folder / "clinc150/data/data_full.json", {"train": [["how are you", "greeting"], ["pay my bill", "pay_bill"]]})

    lines = [
        "ann> how do i mount a disk?",
        "bob> ann: use mount",
        "cat> how do i erase a disk?",
        "bob> cat: use wipefs",
    ]
    put(folder / "irc-disentanglement/data/train/a.ascii.txt", "".join(f"[10:00] <{line}\n" for line in lines))
    put(folder / "irc-disentanglement/data/train/a.annotation.txt", "0 0 -\n0 1 -\n2 2 -\n2 3 -\n")
    return folder
