"""Audio with a transcript beside each file: plain text for a clip, or a timed one."""

import re
from collections.abc import Sequence
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.found import Ambiguous, Found, agree, as_id
from chainlab.corpora.custom.inventory import Inventory, best_copy
from chainlab.corpora.custom.pairing import PLAIN_SUFFIXES, by_stem, pair_transcripts
from chainlab.corpora.custom.set_names import SetNames
from chainlab.data.validation import MIN_SECONDS
from chainlab.errors import InputError
from chainlab.files.text import MAX_TRANSCRIPT_BYTES, check_size, read_entries, split_words
from chainlab.kaldi.data_dir import Segment, Utterance
from chainlab.transcripts.timed.cue import Cue, TimedTranscript
from chainlab.transcripts.timed.formats import TIMED_SUFFIXES, read_timed

_LONGEST_CLIP_WORDS = 100
# Who this is differs from one recording to the next.
_NUMBERED_SPEAKER = re.compile(
    r"(speaker|spk|sp|s|voice|person|participant|part|guest|caller|interviewee|man|woman|child)?"
    r"[\W_]*(\d{1,2}|[a-z])?",
    re.IGNORECASE,
)


def read_beside(inventory: Inventory, config: CorpusConfig, found: Found) -> None:
    suffixes = (*PLAIN_SUFFIXES, *TIMED_SUFFIXES)
    transcripts = [path for path in inventory.files if path.suffix.lower() in suffixes]
    recordings = by_stem(inventory.audio)
    paired = pair_transcripts(recordings, filter(inventory.is_chosen, transcripts))
    if not paired:
        return
    names = SetNames(inventory.top, (stem.parent for stem in paired), config.named_sets)
    sets = {folder: names.find(folder) for folder in {stem.parent for stem in paired}}
    speakers = _speaker_folders(inventory.top, sets)
    kinds = {path.suffix.lower() for stem in paired for path in recordings[stem]}
    for stem, copies in recordings.items():
        audio = best_copy(copies)
        for copy in copies:
            if copy != audio:
                found.leave_out("second copy", copy, f"{audio.name} is read instead")
        found.accounted.add(audio)
        if stem in paired and "\n" not in str(audio):
            key = as_id("_".join(stem.relative_to(inventory.top).parts))
            entry = AudioSource.of_file(audio).entry()
            whole = Utterance(key, speakers[stem.parent] or key, entry, ())
            name = found.set_of(sets[stem.parent])
            try:
                _read_recording(name, whole, audio, paired[stem], config.tiers, found)
            except InputError as error:
                found.skip("unreadable transcript", error)
                found.accounted.update(paired[stem])
        elif config.untranscribed and audio.absolute().is_relative_to(config.untranscribed):
            found.leave_out("for the teacher", audio, "is in corpus.untranscribed")
        elif audio.suffix.lower() in kinds:
            problem = "has no .txt, subtitles, TextGrid or ELAN file beside it; write one"
            found.skip("no transcript", f"{audio}: {problem}")
        else:
            found.leave_out("no transcript", audio, "has no transcript beside it")
    for path in transcripts:
        if path not in found.accounted and inventory.is_chosen(path):
            found.leave_out("text with no audio", path, "no audio file has its name")


def _read_recording(
    name: str, whole: Utterance, audio: Path, paths: list[Path], tiers: list[str], found: Found
) -> None:
    for path in paths:
        check_size(path, MAX_TRANSCRIPT_BYTES)
    plain = next((path for path in paths if path.suffix.lower() in PLAIN_SUFFIXES), None)
    timed = [path for suffix in TIMED_SUFFIXES for path in paths if path.suffix.lower() == suffix]
    words = tuple(
        w for _, line in (read_entries(plain) if plain else ()) for w in split_words(line)
    )
    # A clip's times are an aligner's output. A long recording needs them to be cut.
    if plain and (not timed or 0 < len(words) <= _LONGEST_CLIP_WORDS):
        chosen, origin = plain, f"{plain}:1"
        clip = Utterance(whole.id, whole.speaker, whole.audio, words, None, None, origin, origin)
        found.add(name, clip)
    else:
        chosen, transcript = timed[0], _agreed(timed, audio, tiers)
        found.note("tiers", *transcript.tiers)
        found.note("ignored tiers", *transcript.ignored_tiers)
        if not transcript.cues:
            cure = "; choose its tiers with corpus.tiers" if transcript.ignored_tiers else ""
            found.leave_out("no speech in the transcript", chosen, f"has no text to use{cure}")
        for cue in transcript.cues:
            _add_cue(name, whole, cue, found)
    found.note("transcripts", chosen.suffix.lower())
    found.accounted.add(chosen)
    for path in paths:
        if path != chosen:
            found.leave_out("second transcript", path, f"{chosen.name} is read instead")


def _agreed(paths: Sequence[Path], audio: Path, tiers: Sequence[str]) -> TimedTranscript:
    """The first, unless another says something else, as a translation does."""
    first, *others = (read_timed(path, audio, tiers) for path in paths)
    for path, other in zip(paths[1:], others, strict=True):
        if other.cues and not agree((c.text for c in first.cues), (c.text for c in other.cues)):
            raise Ambiguous(
                f"{paths[0]} and {path.name} give different words for {audio.name}. Name those to "
                f"read, as in --set 'corpus.transcripts=*{paths[0].name.removeprefix(audio.stem)}'"
            )
    return first


def _add_cue(name: str, whole: Utterance, cue: Cue, found: Found) -> None:
    start = max(0, cue.start)
    if not any(map(str.isalnum, cue.text)):
        found.leave_out("no spoken words", cue.place, "has no words")
    elif not cue.end - start >= MIN_SECONDS:
        found.leave_out("too short", cue.place, f"lasts less than {MIN_SECONDS} s")
    else:
        speaker = as_id(cue.speaker)
        if speaker and _NUMBERED_SPEAKER.fullmatch(speaker):
            speaker = f"{whole.id}-{speaker}"
        key = "-".join(filter(None, [whole.id, f"{round(1000 * start):08}", as_id(cue.speaker)]))
        words, segment = split_words(cue.text), Segment(whole.id, start, cue.end)
        origins = {"text_origin": cue.place, "audio_origin": cue.place}
        utterance = Utterance(
            key, speaker or whole.speaker, whole.audio, words, segment, None, **origins
        )
        found.add(name, utterance)


def _speaker_folders(top: Path, sets: dict[Path, tuple[str, Path] | None]) -> dict[Path, str]:
    """The outermost folders that differ. One that all share, such as `wavs/`, names nobody."""
    chains = {}
    for folder, named in sets.items():
        chains[folder] = list(folder.relative_to(top).parts)
        if named:
            del chains[folder][len(named[1].relative_to(top).parts) - 1]
    for depth in range(max(map(len, chains.values()))):
        names = {folder: as_id("".join(chain[depth:][:1])) for folder, chain in chains.items()}
        if len(set(names.values())) > 1:
            return names
    return dict.fromkeys(chains, "")
