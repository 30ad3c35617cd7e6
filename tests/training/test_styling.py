from hetergraph.casting import STYLES
from hetergraph.training.styling import CLAIMS, train_styles
from tests.knowledge.asking import Bag


def test_a_feeling_is_learned_from_its_comments_and_takes_no_cue_from_them(tmp_path):
    (folder := tmp_path / "goemotions/data/original").mkdir(parents=True)
    (folder / "labels.txt").write_text("fear\nneutral\n")
    (folder / "train.tsv").write_text("".join(f"zombies {n}\t0\tid\nteapots {n}\t1\tid\n" for n in range(20)))
    styles = train_styles(tmp_path, Bag())
    fear = styles.get(Bag(), "fear")
    zombies, teapots = fear.scores(["zombies", "teapots"])
    assert zombies > -0.7 > teapots
    assert "zombies" not in fear.taste.cues
    assert set(styles.tastes) == set(CLAIMS) == set(STYLES)
