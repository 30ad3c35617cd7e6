"""Finding the links and shell commands that a reply has made up. In doubt, a text counts as one."""

import re
from collections.abc import Iterator, Sequence

CLOSERS = ".,;:!?)]}>'\"`’”"
LINK = re.compile(
    r"(?<![\w.@+-])(?:[a-z][a-z\d+.-]*://|(?:mailto|magnet|ppa|apt|data|javascript):(?=\S)"
    r"|[\w.@+-]*\w\.[^\W\d_]{2}|\d{1,3}(?:\.\d{1,3}){3}\b)[^\s<>\"`]*",
    re.IGNORECASE,
)
SCHEME = re.compile(r"^\w+://(?:www\.)?")
# Programs whose names are not everyday words. The others are known by what stands around them.
PROGRAMS = (
    r"sudo|gksudo?|kdesudo|doas|pkexec|su|apt(?:-\w+|itude)?|add-apt-repository|dpkg(?:-\w+)?|dnf|yum|rpm|pacman|zypper"
    r"|apk|flatpak|pip[\dx]?|npm|npx|conda|git|docker|kubectl|rm|rmdir|mv|cp|dd|ln|ls(?:usb|pci|mod|blk|of|hw|b_release)?"
    r"|mkdir|mkfs|mkswap|swapo(?:n|ff)|wipefs|[cs]?fdisk|parted|e?2?fsck|umount|ch(?:mod|own|grp|root|attr|sh)"
    r"|curl|wget|ssh(?:-\w+)?|scp|rsync|nc|bash|z?sh|eval|exec|xargs|sed|awk|grep|tar|g?unzip|nano|vim?|gedit"
    r"|killall|[px]kill|poweroff|telinit|(?:system|journal|sys|hostname)ctl|modprobe|(?:rm|ins)mod|dmesg|uname|crontab"
    r"|passwd|(?:user|group)(?:add|del|mod)|(?:add|del)user|visudo|iptables|ufw|i[fw]config|nmcli|dhclient|xrandr"
    r"|gsettings|alsamixer|startx|update-\w+|grub-\w+|do-release-upgrade|powershell"
    r"|(?:snap|brew|cargo|gem|make|go)(?= (?:install|uninstall|remove|refresh|clean|build)\b)"
    r"|service(?= \S+ (?:start|stop|restart|reload|status)\b)|(?:kill|init|shutdown|reboot)(?= (?:\d|now\b))"
)
# A command's arguments run up to the first of these words, or to the end of the clause.
PROSE = (
    r"(?:an?|the|and|or|but|then|so|if|to|in|into|on|of|for|from|with|without|as|at|by|is|are|was|has|does|it|that|this"
    r"|these|them|which|when|will|would|should|can|you|your|i|my|first|again|before|after|instead|once|every|too|out"
    r"|there|here|fine|commands?|works?|shows?|says?|lists?|gives?)(?![\w/=-]|\.\w)"
)
ARGUMENT = rf"(?!{PROSE})(?:[^\s`\"'(),;:.!?]|[,:.!?](?=[^\s`\"')]))+"
ARGUMENTS = rf"(?: (?:{ARGUMENT}|\.+(?=\s)|\"[^\"]*\"|'[^']*'))*"
COMMANDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"`+([^`]+)`",
        r"\b(?:command|try|use|enter|do|with)(?: is)?:? [\"'“]([^\"'”]+)[\"'”]",
        rf"(?<![\w./-])((?:{PROGRAMS})(?:\.\w+)?(?![\w-]){ARGUMENTS})",
        rf"(?:\b(?:run|running|type|typing|execute)\b:?|(?<!\S)[$#]) [\"']?({ARGUMENT}{ARGUMENTS})",
        # Any word before an option or a path; then pipes, redirections and expansions.
        rf"(?<![\w./-])((?:(?!{PROSE})[a-z][\w.+-]* )?(?<![^\s\"'(`])"
        rf"(?=--?[a-z]|[.~]*/[\w.*]|/ |/$){ARGUMENT}{ARGUMENTS})",
        rf"((?<!\S)\S+ ?(?:\|\|?|&&|>>?(?= ?[/~])) ?{ARGUMENT}{ARGUMENTS})",
        r"(\$[({a-z]\S*[\w)}]|\S*\(\) ?\{.*)",
    )
]


def links(text: str) -> set[str]:
    return {link.rstrip(CLOSERS + "/") for link in LINK.findall(text)}


def commands(text: str) -> Iterator[str]:
    return (command.strip() for pattern in COMMANDS for command in pattern.findall(text))


def stands_in(command: str, text: str) -> bool:
    """Word for word, and not cut short of its own path or options: `rm -r /` is not in `rm -r /tmp/x`."""
    whole = rf"(?<![\w/.~-]){re.escape(command)}(?=$|['’]\w|[{re.escape(CLOSERS)}]+(?!\S)| (?!--?\w|[.~]*/))"
    return command in text and re.search(whole, text) is not None


def made_up(reply: str, evidence: Sequence[str]) -> str | None:
    """What `reply` holds that none of the texts in `evidence` does, if it is a link or a shell command."""
    reply, evidence = " ".join(reply.split()), [" ".join(text.split()) for text in evidence]
    for link in links(reply):
        known = {found for text in evidence if link in text for found in links(text)}
        if not any(link in (found, SCHEME.sub("", found), found.partition("://")[2]) for found in known):
            return "invented link"
    if not all(any(stands_in(command, text) for text in evidence) for command in commands(reply)):
        return "invented command"
    return None
