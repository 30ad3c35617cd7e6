"""JSON Lines with one message a line."""

import msgspec

from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.conversation import Utterance


def recognises(file: File) -> bool:
    return file.has_keys("speaker", "text")


def read(file: File, into: Reading) -> None:
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        try:
            row = msgspec.json.decode(line)
            row = {"speaker_id": row["speaker"], "line": number, **row, "id": str(row.get("id") or "")}
            row["reply_to"] = row.get("reply_to") and str(row["reply_to"])
            utterance = msgspec.convert(row, Utterance)
        except (msgspec.MsgspecError, KeyError) as error:
            raise file.error(f"{error}. Correct the line.", number) from error
        into.room(row.get("room") or file.path.stem, file.path).said.append(utterance)
