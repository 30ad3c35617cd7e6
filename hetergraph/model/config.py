"""The settings that are stored with each part's weights."""

from pydantic import BaseModel, ConfigDict

DEFAULT_BACKBONE = "HuggingFaceTB/SmolLM2-360M-Instruct"


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class EncoderConfig(Config):
    text_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    tuned_layers: int = 2  # of the text model, from the top
    max_tokens: int = 64
    window: int = 64  # how many earlier messages may be a message's parent
    neighbours: int = 24  # how many of those enter its graph
    width: int = 160
    heads: int = 5
    layers: int = 4
    dropout: float = 0.1
    # Switched off only for ablations.
    node_types: bool = True
    relation_types: bool = True
    interlocutors: bool = True
    # Fitted on held-out rooms after training: one temperature a head, and the log-odds added to opening a thread.
    temperatures: tuple[float, float, float] = (1.0, 1.0, 1.0)
    opening_bias: float = 0.0


class BridgeConfig(Config):
    """The write-back and the cross-attention, which all skills share."""

    encoder: str = ""  # the fingerprint of the encoder whose states it reads
    width: int = 192
    heads: int = 6
    max_tokens: int = 40  # of each message in the memory


class SkillConfig(Config):
    backbone: str = DEFAULT_BACKBONE
    bridge: str = ""  # the fingerprint of the bridge that it was trained with
    layers: int = 24  # adapted layers, from the top
    bottleneck: int = 40
    attend_every: int = 3  # cross-attention follows every so many adapted layers; 0 for none
    context: int = 224  # tokens of dialogue in its prompt
    # A grounded skill reads notes after the dialogue. It adapts the reply's tokens alone, and stands on no other part.
    grounded: bool = False
    copying: int = 0  # the width of its context and knowledge processors; 0 for none
