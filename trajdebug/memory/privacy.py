"""Masks the secrets in a snippet. An excerpt may hold half a key, or a password without its label."""

import re

from trajdebug.ingest import Run
from trajdebug.text import Secret, find_secrets, mask

_SUSPECT_WORD = re.compile(
    r"(?<![\w!@#%^*+/.-])(?=[A-Za-z_./+-]{0,80}[\d!@#%^*])[\w!@#%^*+/.-]{5,300}[^\W_]", re.ASCII
)
_LABEL_WITHIN = 150
_KEY_WITHIN = 4000


class RunSecrets:
    """Judges each excerpt by its surroundings in the run, without scanning the whole of it."""

    def __init__(self, run: Run) -> None:
        self._text = "\n".join(text for step in range(len(run.steps) + 1) for _, text in run.fields(step))
        self._verdicts: dict[str, str] = {}

    def mask(self, text: str) -> str:
        return _SUSPECT_WORD.sub(self._mask_word, mask(text, emails=True))

    def mask_quote(self, words: str) -> str:
        for secret in reversed(self._reaching_into(words, _KEY_WITHIN)):
            words = f"{words[: max(0, secret.start)]}[masked {secret.kind}]{words[secret.end :]}"
        return self.mask(words)

    def _mask_word(self, match: re.Match[str]) -> str:
        word = match[0]
        if word not in self._verdicts:
            secrets = self._reaching_into(word, _LABEL_WITHIN)
            self._verdicts[word] = f"[masked {secrets[0].kind}]" if secrets else word
        return self._verdicts[word]

    def _reaching_into(self, words: str, reach: int) -> list[Secret]:
        """The secrets that overlap the first occurrence of these words, placed relative to it."""
        start = self._text.find(words)
        if start < 0:
            return []
        lead = min(start, reach)
        found = find_secrets(self._text[start - lead : start + len(words) + _LABEL_WITHIN], emails=True)
        shifted = (Secret(secret.start - lead, secret.end - lead, secret.kind) for secret in found)
        return [secret for secret in shifted if secret.end > 0 and secret.start < len(words)]
