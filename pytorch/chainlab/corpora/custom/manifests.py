"""Which of a corpus's sheets are manifests, and which set each is."""

from functools import partial
from itertools import chain, islice
from pathlib import Path

from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.columns import choose_columns, has_audio_and_text
from chainlab.corpora.custom.found import Found
from chainlab.corpora.custom.inventory import MAX_MANIFEST_BYTES, Inventory, suffix_of
from chainlab.corpora.custom.manifest import Manifest
from chainlab.corpora.custom.set_names import SetNames
from chainlab.errors import InputError
from chainlab.files.sheets import WORKBOOK_SUFFIXES, Clues, read_sheet
from chainlab.files.text import check_size

SHEET_SUFFIXES = {".csv", ".tsv", ".psv", ".json", ".jsonl", ".ndjson", *WORKBOOK_SUFFIXES}
_REJECTED_BY_COMMON_VOICE = {"invalidated.tsv", "other.tsv", "reported.tsv"}
_ROWS_TO_JUDGE = 50


def read_manifests(
    inventory: Inventory, config: CorpusConfig, found: Found, *, guess: bool = False
) -> None:
    """With `guess`, also those whose headings, if they have any, say nothing."""
    clues = Clues(partial(has_audio_and_text, config=config.columns), inventory.names_audio)
    chosen = filter(inventory.is_chosen, inventory.with_suffix({*SHEET_SUFFIXES, ".txt"}))
    # A text file that is named like a recording is its transcript.
    sheets = (p for p in chosen if suffix_of(p) != ".txt" or not inventory.names_audio(p.stem))
    paths = [path for path in sheets if _is_manifest(path, clues, guess, found)]
    names = SetNames(inventory.top, paths, config.named_sets)
    sets = {path: names.find(path) for path in paths}
    has_training = any(named and named[0] == "train" for named in sets.values())
    folders = SetNames(inventory.top, (p.parent for p in inventory.audio), config.named_sets)

    def set_of(manifest: Path, audio: Path) -> str:
        """Hugging Face's one manifest leaves the sets to the audio's folders."""
        is_inside = ".." not in audio.parts and audio.is_relative_to(inventory.top)
        if sets[manifest] or any(sets.values()) or not is_inside:
            return found.set_of(sets[manifest])
        return found.set_of(folders.find(audio.parent, must_know=False))

    for path in paths:
        is_rejected = path.name in _REJECTED_BY_COMMON_VOICE and not config.transcripts
        if is_rejected and path.with_name("validated.tsv").exists():
            _ignore(path, "Common Voice has not validated these clips", inventory, found)
        elif has_training and not sets[path]:
            why = "another manifest is named for training; put `train` in this one's name too"
            _ignore(path, why, inventory, found)
        elif manifest := _load(path, clues, config, found):
            found.note("manifests", inventory.name_of(path))
            found.accounted.add(path)
            manifest.read(inventory, partial(set_of, path), found)


def _is_manifest(path: Path, clues: Clues, guess: bool, found: Found) -> bool:
    try:
        sheet = read_sheet(path, clues)
    except InputError as error:
        found.leave_out("unreadable sheet", path, str(error).removeprefix(f"{path}: "))
        return False
    if sheet is None or guess:
        return sheet is not None
    if not sheet.has_header:
        return False
    check_size(path, MAX_MANIFEST_BYTES)
    cells = chain.from_iterable(row.cells.values() for row in islice(sheet.rows, _ROWS_TO_JUDGE))
    return any(map(clues.is_key, cells))


def _load(path: Path, clues: Clues, config: CorpusConfig, found: Found) -> Manifest | None:
    check_size(path, MAX_MANIFEST_BYTES)
    sheet = read_sheet(path, clues)
    if not (sheet and (rows := list(sheet.rows))):
        return None
    columns = choose_columns(path, rows, sheet.titles, config.columns, clues.is_key)
    if "text" not in columns and sheet.titles:
        problem = f"has no column of transcripts, only {', '.join(sheet.titles.values())}"
        cure = "add one headed `text`, or give its number with --set corpus.columns.text=N"
        found.leave_out("no transcripts", path, f"the header {problem}; {cure}")
    if not {"audio", "text"} <= columns.keys():
        return None
    manifest = Manifest(path, rows, columns)
    if config.columns.start is None and config.columns.end is None:
        manifest.check_times_are_known()
    return manifest


def _ignore(path: Path, why: str, inventory: Inventory, found: Found) -> None:
    found.note("ignored manifests", inventory.name_of(path))
    found.leave_out("ignored manifest", path, why)
