"""Speech whose word times are known, because Festival made it to those times.

It needs Debian's festival, festvox-kallpc16k and festvox-us-slt-hts. The first voice joins recorded
diphones of a man, and the second is a statistical model of a woman.
"""

import subprocess
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

from chainlab.transcripts.words import Word

_VOICES = ("kal_diphone", "cmu_us_slt_arctic_hts")
_SAY = """
(define (say text name)
  (set! utt (utt.synth (eval (list 'Utterance 'Text text))))
  (utt.wave.resample utt 16000)
  (utt.save.wave utt (string-append name ".wav") 'riff)
  (mapcar
    (lambda (word)
      (format t "%s %s %f %f\\n"
        name (item.name word) (item.feat word 'word_start) (item.feat word 'word_end)))
    (utt.relation.items utt 'Word)))
"""


def synthesise(sentences: Sequence[Sequence[str]], folder: Path) -> Mapping[str, list[Word]]:
    """Write `VOICE/N.wav` and `VOICE/N.lab`, and return each clip's words by that name.

    Sentences that Festival might not read word for word, such as those with apostrophes, are left
    out.
    """
    plain = [words for words in sentences if all(map(str.isalpha, words))]
    script = [_SAY]
    for (number, words), voice in zip(enumerate(plain), cycle(_VOICES)):
        (folder / voice).mkdir(parents=True, exist_ok=True)
        script.append(f'(voice_{voice}) (say "{" ".join(words).lower()}" "{voice}/{number}")')
    printed = subprocess.run(
        ["festival", "--pipe"],
        input="\n".join(script),
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    truth: dict[str, list[Word]] = {}
    for name, word, start, end in map(str.split, printed.splitlines()):
        truth.setdefault(name, []).append(Word(word.upper(), float(start), float(end)))
    for name, said in truth.items():
        (folder / f"{name}.lab").write_text(" ".join(word.text for word in said))
    return truth
