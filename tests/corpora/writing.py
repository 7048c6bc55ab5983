"""Saves timed transcripts as their own programs do. A cue is (start, end, text)."""

from xml.sax.saxutils import escape, quoteattr


def write_files(top, files):
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def clock(seconds, point=","):
    whole, milliseconds = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


def srt(cues):
    blocks = (f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1))
    return "\n".join(blocks)


def vtt(cues):
    blocks = (f"{clock(a, '.')[3:]} --> {clock(b, '.')[3:]} align:start\n{t}\n" for a, b, t in cues)
    return "\n".join(["WEBVTT\nKind: captions\n\nNOTE by nobody\n", *blocks])


def textgrid(tiers, *, short=False):
    end = max(cue[1] for cues in tiers.values() for cue in cues) + 1
    lines = ["xmin = 0", f"xmax = {end}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, cues) in enumerate(tiers.items(), 1):
        intervals, reached = [], 0
        for cue in [*cues, (end, end, "")]:
            intervals += [each for each in [(reached, cue[0], ""), cue] if each[1] > each[0]]
            reached = cue[1]
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"', "xmin = 0"]
        lines += [f"xmax = {end}", f"intervals: size = {len(intervals)}"]
        for place, (start, stop, text) in enumerate(intervals, 1):
            quoted = text.replace('"', '""')
            lines += [f"intervals [{place}]:", f"xmin = {start}", f"xmax = {stop}"]
            lines += [f'text = "{quoted}"']
    if short:
        lines = [
            line.split(" = ", 1)[-1].replace("tiers? ", "") for line in lines if line[-1] != ":"
        ]
    else:
        lines = [f"    {line} " for line in lines]
    return "\n".join(['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *lines, ""])


def eaf(tiers, media="", translated=None):
    """`translated` names a tier that is to have a dependent one, called `English`."""
    slots, body, ids = [], [], {}
    for name, cues in tiers.items():
        body.append(f'<TIER LINGUISTIC_TYPE_REF="default-lt" TIER_ID={quoteattr(name)}>')
        for start, end, text in cues:
            slots += [start, end]
            ids.setdefault(name, []).append(f"a{len(slots)}")
            body.append(
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{len(slots)}" '
                f'TIME_SLOT_REF1="ts{len(slots) - 1}" TIME_SLOT_REF2="ts{len(slots)}">'
                f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
                "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            )
        body.append("</TIER>")
    if translated:
        body.append(f'<TIER LINGUISTIC_TYPE_REF="x" PARENT_REF="{translated}" TIER_ID="English">')
        body += (
            f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{key}0" ANNOTATION_REF="{key}">'
            "<ANNOTATION_VALUE>in other words</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
            for key in ids[translated]
        )
        body.append("</TIER>")
    times = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{n}" TIME_VALUE="{round(1000 * time)}"/>'
        for n, time in enumerate(slots, 1)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT AUTHOR="" '
        'DATE="2020-01-01T00:00:00+00:00" FORMAT="3.0" VERSION="3.0" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="x">'
        f'<HEADER TIME_UNITS="milliseconds"><MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/{media}"/>'
        f"</HEADER><TIME_ORDER>{times}</TIME_ORDER>{''.join(body)}</ANNOTATION_DOCUMENT>"
    )
