import pytest

from hetergraph.data import WEIGHTS
from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.manager import ASKER, OTHER, SPEAKER, Manager
from hetergraph.training import routed, routing
from hetergraph.training.loop import Schedule
from tests.knowledge.asking import Bag
from tests.tiny import room

PLANTS = ["fern", "cactus", "orchid", "basil", "ivy", "palm", "bonsai", "tulip"]


def talk(*turns):
    return room(*(f"{'bot' if place % 2 else 'ann'}: {text}" for place, text in enumerate(turns))).utterances


def gardening(plant):
    return talk(f"my {plant} has wilting leaves", "Is the soil damp?", "the soil is dry", "Then water the roots.")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A manager that has learned the model-written threads alone."""
    folder = tmp_path_factory.mktemp("manager")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routed, "sources", lambda corpora: [(routed.written(), 96)])
        manager = routing.train_manager(folder, Bag(), folder / "snapshot", Schedule(steps=500, rate=1e-2))
    manager.save(folder / "manager.safetensors")
    return folder / "manager.safetensors"


def test_the_manager_holds_a_skill_and_follows_a_change_of_subject(saved):
    turns = [
        *("when's the next bus to Oxford", "Which day?", "the 12th I think", "There is one at 9."),
        *("what's the weather in Tromsø tomorrow?", "Cold.", "by the way, do you have any pets?"),
    ]
    chosen = [Manager.load([saved]).route(Bag(), talk(*turns[:end]), "bot") for end in (1, 3, 5, 7)]
    assert chosen == ["buses", "buses", "weather", "chat"]


def test_a_taught_skill_takes_its_own_threads_and_no_others(saved, tmp_path):
    manager, others = Manager.load([saved]), routed.written()
    before = routing.choices(manager, Bag(), others), checkpoint.fingerprint(manager.state_dict())
    routing.teach(manager, Bag(), "plants", map(gardening, PLANTS)).save(tmp_path / "plants.safetensors")
    assert checkpoint.fingerprint(manager.state_dict()) == before[1]
    manager = Manager.load([saved, tmp_path / "plants.safetensors"])
    assert manager.skills[-1] == "plants"
    assert [manager.route(Bag(), gardening("rose")[:end], "bot") for end in (1, 3)] == ["plants", "plants"]
    assert routing.choices(manager, Bag(), others) == before[0]


def test_dialogues_without_a_reply_teach_nothing(saved):
    with pytest.raises(InputError, match="two messages or more"):
        routing.teach(Manager.load([saved]), Bag(), "plants", [talk("hello")])


def test_a_reply_is_routed_from_its_own_chain():
    *_, last = routed.replies(room("ann: tea?", "dan: rain again", "bob>0: yes", "cat>2: me too", "ann>3: coming"))
    assert last == (("tea?", "yes", "me too"), (SPEAKER, OTHER, ASKER), "chat", True)


def test_the_shipped_manager_is_small_and_knows_every_goal():
    assert (WEIGHTS / "manager.safetensors").stat().st_size < 1_000_000
    assert Manager.load([WEIGHTS / "manager.safetensors"]).skills == routing.SKILLS
