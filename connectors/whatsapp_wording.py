"""The stock sentences of a WhatsApp export, which has nothing else to tell speech from notices."""

import re

# Whole texts that nobody types. The group's name is the reason for skipping.
STOCK = re.compile(
    r"(?P<deleted>(?:This message was deleted(?: by admin .*)?|You deleted this message(?: as admin)?"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Se eliminó este mensaje"
    r"|Este mensaje fue eliminado|Eliminaste este mensaje|Mensagem apagada|Es[st]a mensagem foi apagada"
    r"|Você apagou es[st]a mensagem|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio|Dit bericht is verwijderd"
    r"|U hebt dit bericht verwijderd|Bu mesaj silindi|Данное сообщение удалено|Вы удалили (?:данное|это) сообщение"
    r"|Pesan ini (?:telah )?dihapus|[這这此](?:則訊息|条消息|訊息|消息)已被?[刪删]除)[.。]?)"
    r"|(?P<call>null|Missed (?:group )?(?:voice|video) call|Verpasster (?:Sprach|Video)anruf"
    r"|(?:Llamada(?: de voz)?|Videollamada|Chamada de (?:voz|vídeo)) perdida|Appel (?:vocal|vidéo) manqué)"
    r"|(?P<undecryptable>Waiting for this message(?:\. This may take a while)?\.?)"
)
ENCRYPTION = re.compile(
    r"(?:Messages (?:and calls|to this|you send)|Nachrichten|Los mensajes|As mensagens|Les messages"
    r"|I messaggi|Berichten|Сообщения|Mesajlar|Pesan|訊息|消息|メッセージ|메시지).{0,60}"
    r"(?:end-to-end[ -](?:encrypt|versl)|crittografat. end|Ende-zu-Ende|extremo a extremo|ponta a ponta|bout en bout"
    r"|сквозным|uçtan uca|secara end|端[對对到]端|エンドツーエンド|종단간)"
)

# These count only together with iOS's mark, or where the text starts with the sender's own name.
CALL = re.compile(
    r"(?:Missed |Silenced |Group )*(?:voice|video) call\b|Call failed|.* started a (?:video )?call$"
    r"|(?:Verpasster )?(?:Sprach|Video)anruf|Llamada|Videollamada|Chamada de|Ligação de|Appel (?:vocal|vidéo)"
    r"|(?:Video)?chiamata|未接|[語语]音通[話话]|[視视][訊频]通[話话]",
    re.IGNORECASE,
)
NOTICE = re.compile(
    r"(?:(?!I\b|We\b)[^\n,!?]{1,60}? (?:left|(?:was|were) (?:added|removed)|(?:added|removed) [^\n!?]+"
    r"|joined(?: using .+| from the community)?|created (?:this |the )?(?:group|community).*|pinned a message"
    r"|changed (?:the (?:subject|group|settings)|this group|their phone number|to \+).*|deleted (?:this|the) group.*"
    r"|(?:turned (?:on|off)|updated the message timer|reset this group|requested to join).*"
    r"|is (?:a contact|now an admin)|(?:blocked|unblocked) this (?:contact|person|business).*)"
    r"|You['’]re (?:now|no longer) an admin|Your security code with .+|Disappearing messages .+"
    r"|This (?:chat is with a|business) .+|.+ security code changed.*)\.?"
)
SHARED = re.compile(r"(?:POLL|UMFRAGE|ENCUESTA|ENQUETE|SONDAGE|Location|Standort|Ubicación|Localização|位置)[:：]")

NOT_A_NAME = re.compile(r" (?:changed (?:the|this)|created (?:the )?group|pinned a message)\b")
EDITED = re.compile(
    r"\s*<[^<>]*(?:was edited|wurde bearbeitet|editó este|editad[ao]|été modifié|stato modificato|is bewerkt"
    r"|изменено|düzenlendi|diedit|已編輯|已编辑)[^<>]*>\Z"
)

_LEFT_OUT = (
    "omitted|weggelassen|ausgeschlossen|omitid[oa]s?|ocult[oa]d?[oa]?|omise?s?|absente?|omess[aio]"
    "|weggelaten|已略去|已忽略"
)
_KINDS = (
    "image|video|video note|audio|sticker|GIF|document|Contact card|Bild|Dokument|image[mn]|vídeo|vidéo|áudio|documento"
)
MEDIA = re.compile(
    rf"\A(?:<[^<>\n]*(?:{_LEFT_OUT}|Без медиафайлов|省略)[^<>\n]*>|(?:.+\.\w+(?: • .+)? )?(?:{_KINDS}) (?:{_LEFT_OUT})"
    r"|.+\.\w+ \((?:file attached|Datei angehängt|archivo adjunto|arquivo anexado|fichier joint|file allegato"
    r"|bestand bijgevoegd)\)|(?:.+\.\w+(?: • .+)? )?<[^<>:\n]+: \d{8}-[^<>\n]+>|<attached: [^<>\n]+>)$"
    r"| <attached: [^<>\n]+>$",
    re.MULTILINE,
)


AFTER_CAPTION = re.compile(rf"(?<=\S) \u200e(?:image|video|GIF|Bild|Video|image[mn]|vídeo|vidéo) (?:{_LEFT_OUT})\Z")
