"""An answer as it streams. Finished blocks are rendered once, so a long answer costs no more per update."""

from dataclasses import dataclass
from typing import Any

from components.web.display.markdown import to_html
from components.web.display.quick_markdown import start_of_last_block

_SHORT_BLOCK = 1000
_GROWTH_BETWEEN_RENDERS = 1.1


@dataclass
class Draft:
    """What one browser has been sent so far."""

    text: str = ""
    reasoning: str = ""
    settled: int = 0
    rendered: int = 0

    @property
    def is_shown(self) -> bool:
        return bool(self.text or self.reasoning)

    def advance(self, text: str, reasoning: str) -> dict[str, Any] | None:
        """The change to send, or None when there is no draft."""
        continues = text.startswith(self.text) and reasoning.startswith(self.reasoning)
        restart = not continues or not self.is_shown
        if restart:
            self.text, self.reasoning, self.settled, self.rendered = "", "", 0, 0
        if not text and not reasoning:
            return None
        change: dict[str, Any] = {"restart": restart, "reasoning": reasoning[len(self.reasoning) :]}
        open_text = text[self.settled :]
        if _SHORT_BLOCK < len(open_text) < (self.rendered - self.settled) * _GROWTH_BETWEEN_RENDERS:
            change["plain"] = text[len(self.text) :]
        else:
            cut = start_of_last_block(open_text)
            change["settled"] = to_html(open_text[:cut]) if cut else ""
            change["open"] = to_html(open_text[cut:])
            self.settled += cut
            self.rendered = len(text)
        self.text, self.reasoning = text, reasoning
        return change
