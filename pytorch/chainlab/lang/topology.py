"""HMM topologies, in Kaldi's text format."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from chainlab.files.text import write_lines

_FORWARD = ((0, 0.75), (1, 0.25))


def gmm_topology(nonsilence: Iterable[int], silence: Iterable[int]) -> list[str]:
    """Three left-to-right states for speech; five for silence, the middle three fully connected."""

    def state(number: int, transitions: Iterable[tuple[int, float]]) -> str:
        return _state(number, f"<PdfClass> {number}", transitions)

    def forward(number: int) -> str:
        return state(number, ((number + step, probability) for step, probability in _FORWARD))

    speech_states = [forward(number) for number in range(3)]
    silence_states = [
        state(0, ((target, 0.25) for target in range(4))),
        *(state(number, ((target, 0.25) for target in range(1, 5))) for number in range(1, 4)),
        forward(4),
    ]
    return _topology(_entry(nonsilence, speech_states), _entry(silence, silence_states))


def write_chain_topology(lang: Path, target: Path) -> None:
    """One state per phone, with one pdf for its first frame and another for the rest."""
    lists = ((lang / "phones" / f"{kind}.csl").read_text() for kind in ("silence", "nonsilence"))
    phones = sorted(int(phone) for each in lists for phone in each.split(":"))
    state = _state(0, "<ForwardPdfClass> 0 <SelfLoopPdfClass> 1", ((0, 0.5), (1, 0.5)))
    write_lines(target, _topology(_entry(phones, [state])))


def _state(number: int, pdfs: str, transitions: Iterable[tuple[int, float]]) -> str:
    arcs = " ".join(f"<Transition> {target} {probability}" for target, probability in transitions)
    return f"<State> {number} {pdfs} {arcs} </State>"


def _entry(phones: Iterable[int], states: Sequence[str]) -> list[str]:
    header = ["<TopologyEntry>", "<ForPhones>", " ".join(map(str, phones)), "</ForPhones>"]
    return [*header, *states, f"<State> {len(states)} </State>", "</TopologyEntry>"]


def _topology(*entries: list[str]) -> list[str]:
    return ["<Topology>", *(line for entry in entries for line in entry), "</Topology>"]
