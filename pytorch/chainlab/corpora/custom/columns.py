"""Which column of a manifest holds what."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from statistics import mean

from chainlab.config.data import ColumnsConfig
from chainlab.corpora.custom.found import Ambiguous, agree
from chainlab.errors import InputError
from chainlab.files.sheets import Row
from chainlab.kaldi.data_dir import CHANNELS

# In order of preference.
_HEADINGS = {
    "audio": """
        audio_filepath audio_path audio_file audio wav_filename wav_path wav path file_path filepath
        file_name filename file audio_filename audio_file_name audio_file_path audiofile audio_name
        wav_file wavfile sound_file media clip recording""",
    "text": """
        text sentence transcript transcription normalized_text normalized_transcription
        raw_transcription raw_text orthography words caption utterance""",
    "speaker": "speaker speaker_id client_id spk_id spk speaker_name talker participant",
    "id": "utterance_id utt_id id",
    "channel": "channel channel_selector channel_id chan side",
    "split": "split set subset partition",
}
_METADATA = """
    name author reader narrator gender sex age accent dialect language lang locale country region
    emotion date session microphone device source license licence notes comment comments"""
_TIME_WORDS = {
    "start": "start begin beginning onset offset from in tmin xmin t0",
    "end": "end stop finish offset to out tmax xmax",
    "duration": "duration dur length",
}
_SECONDS = {"s", "ss", "sec", "secs", "second", "seconds"}
_MILLISECONDS = {"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"}
_TIME_FILLERS = {"time", "timestamp", "timecode", "at", "segment", "seg", "utterance", "hh", "mm"}
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:\.\d*)?)")
_SAMPLED_ROWS = 200


def has_audio_and_text(headings: Sequence[str], config: ColumnsConfig) -> bool:
    return all(_by_heading(role, headings, config) for role in ("audio", "text"))


def choose_columns(
    path: Path,
    rows: Sequence[Row],
    titles: Mapping[str, str],
    config: ColumnsConfig,
    names_audio: Callable[[str], bool],
) -> dict[str, str]:
    """The heading for each role that has one. It lacks `text` if this is no manifest.

    `titles` are those of numbered columns, which may show that they hold no transcripts.
    """
    headings = list(dict.fromkeys(heading for row in rows for heading in row.cells))
    sample = rows[:: len(rows) // _SAMPLED_ROWS + 1]
    cells = {h: [row.cells[h] for row in sample if row.cells.get(h)] for h in headings}
    chosen: dict[str, str] = {}
    for role, given in config:
        free = [heading for heading in headings if heading not in chosen.values()]
        heading = _by_heading(role, free, config)
        if given and not heading:
            problem = f"has no column {given!r} for corpus.columns.{role}, only"
            raise InputError(path, f"{problem} {', '.join(headings)}")
        if given is None and role in _TIME_WORDS:
            heading = _time_heading(role, {each: cells[each] for each in free})
        elif given is None and role == "channel" and heading:  # YouTube has channels too
            heading = heading if {c.lower() for c in cells[heading]} <= CHANNELS.keys() else None
        elif given is None and role == "audio" and not heading:
            heading = next((h for h in free if any(map(names_audio, cells[h]))), None)
        elif given is None and role == "text" and not heading:
            possible = (each for each in free if not _is_for_other_data(titles.get(each, "")))
            heading = _wordiest(path, {each: cells[each] for each in possible})
        if heading:
            chosen[role] = heading
    return chosen


def parse_time(text: str, heading: str = "") -> float | None:
    """Seconds, from `75.5`, `1:15.5` or `0:01:15,5`, or from a column of milliseconds."""
    text = text.replace(",", ".")  # a decimal comma; no time has its thousands marked
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    try:
        value = float(text.removesuffix("s"))
    except ValueError:
        return None
    words = set(_words(heading))
    per_second = 1000 if words & _MILLISECONDS and not words & _SECONDS else 1
    return value / per_second if 0 <= value < math.inf else None


def are_times(cells: Collection[str]) -> bool:
    return 2 * sum(parse_time(cell) is not None for cell in cells) > len(cells)


def _by_heading(role: str, headings: Sequence[str], config: ColumnsConfig) -> str | None:
    given = getattr(config, role)
    wanted = _HEADINGS.get(role, "").split() if given is None else [given] if given else []
    plain = {"".join(_words(heading)): heading for heading in reversed(headings)}
    return next(filter(None, (plain.get("".join(_words(each))) for each in wanted)), None)


def _is_for_other_data(title: str) -> bool:
    others = " ".join([_METADATA, *(x for role, x in _HEADINGS.items() if role != "text")])
    return "".join(_words(title)) in others.replace("_", "").split()


def _time_heading(role: str, cells: Mapping[str, list[str]]) -> str | None:
    """Start is chosen first, so `offset` is the end only where there is an `onset`."""
    fillers = _TIME_FILLERS | _SECONDS | _MILLISECONDS
    for word in _TIME_WORDS[role].split():
        for heading, values in cells.items():
            words = [each for each in _words(heading) if each not in fillers]
            if len(words) > 1:
                words = [each for each in words if each != "in"]
            is_named = words in ([word], [f"{word}time"])
            if is_named and (word in (role, "offset") or are_times(values)):
                return heading
    return None


def _wordiest(path: Path, cells: Mapping[str, list[str]]) -> str | None:
    """LJSpeech has the text twice, and the second time as it is spoken."""
    texts = {h: values for h, values in cells.items() if values and not are_times(values)}
    lengths = {h: mean(len(value.split()) for value in values) for h, values in texts.items()}
    close = [heading for heading in texts if 2 * lengths[heading] > max(lengths.values())]
    if not all(agree(texts[heading], texts[close[-1]]) for heading in close):
        raise Ambiguous(
            f"{path} has no heading such as `text`, and the words may be in column "
            f"{' or '.join(close)}. Say which, as in --set corpus.columns.text={close[-1]}"
        )
    return close[-1] if close else None


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
