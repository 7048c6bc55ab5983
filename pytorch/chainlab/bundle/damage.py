"""Names a bundle's damaged files before any is used.

Reading every byte would take longer than transcribing a clip. So the cache remembers the sizes and
times with which a bundle was found whole, and it is read again only when one of those changes.
"""

import time
from contextlib import suppress
from pathlib import Path

from chainlab.bundle.checksums import contents_of, difference
from chainlab.bundle.manifest import CONTENTS, CURE, MANIFEST, Bundle
from chainlab.errors import ChainlabError, InputError
from chainlab.files.atomic import write_text
from chainlab.files.cache import cache_dir, digest_of

_CLOCK_TICK_SECONDS = 2  # a file may change again within one, and keep its times


class DamagedBundle(ChainlabError):
    """Files that are missing, cut short or changed."""


def check_files(bundle: Bundle) -> None:
    record = cache_dir() / "checked" / digest_of(bytes(bundle.path))
    seen = f"{fingerprint(bundle)} {digest_of(ascii(bundle.manifest.get('files')).encode())}"
    with suppress(OSError):
        if record.read_text() == seen:
            return
    latest = max((path.stat().st_ctime for path in _files(bundle)), default=0)
    is_settled = time.time() - latest > _CLOCK_TICK_SECONDS
    _check_every_byte(bundle)
    if is_settled:
        with suppress(OSError):  # a cache that cannot be written only costs time
            record.parent.mkdir(parents=True, exist_ok=True)
            write_text(record, seen)


def fingerprint(bundle: Bundle) -> str:
    """It changes whenever one of the bundle's own files does, other than the manifest."""
    found = ((path.relative_to(bundle.path), path.stat()) for path in _files(bundle))
    facts = [(str(name), x.st_size, x.st_mtime_ns, x.st_ctime_ns) for name, x in found]
    return digest_of(ascii(facts).encode())


def _files(bundle: Bundle) -> list[Path]:
    return [*filter(Path.exists, contents_of([bundle.path / name for name in CONTENTS]))]


def _check_every_byte(bundle: Bundle) -> None:
    from chainlab.bundle.structure import damaged_files  # which is slow to import

    recorded = bundle.manifest.get("files", {})
    try:
        changed = {
            name: fault
            for name, record in recorded.items()
            if (fault := difference(bundle.path / name, record))
        }
    except (AttributeError, KeyError, TypeError):
        raise InputError(bundle.path / MANIFEST, f"is damaged; {CURE}") from None
    damaged = damaged_files(bundle.path, bundle["sample_rate"], skipped=recorded)
    faults = changed | dict.fromkeys(damaged, "is cut short or corrupt")
    if not faults:
        return
    lines = [f"{bundle.path / name}: {fault}" for name, fault in sorted(faults.items())]
    lines.append(f"{CURE.capitalize()}, or write it again with --stage 8 --force.")
    if changed:
        lines.append(
            f'If you changed a file on purpose, remove its entry from "files" in {MANIFEST}.'
        )
    raise DamagedBundle("\n".join(lines))
