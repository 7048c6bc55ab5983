"""What the steps of a work directory have recorded."""

import json

NOT_FROM_A_STEP = (".chainlab", "conf", "config.yaml", "path.sh", "report.html", "experiment.yaml")


def files_in_no_record(work_dir):
    """A step that writes a file and does not own it would leave it behind, stale."""
    records = list(work_dir.rglob(".*.json"))
    listed = {
        record.parent / name
        for record in records
        for name in json.loads(record.read_text()).get("files") or ()
    }
    files = {path for path in work_dir.rglob("*") if path.is_file()} - listed - set(records)
    names = (path.relative_to(work_dir) for path in files)
    return sorted(str(name) for name in names if set(name.parts).isdisjoint(NOT_FROM_A_STEP))
