"""The settings of stages 0 to 2: the corpus, its words and its features."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from chainlab.config.fields import (
    LIST,
    Count,
    CountOrZero,
    Positive,
    Section,
    Share,
)

MAX_ORDER = 6
Speed = Annotated[float, Field(ge=0.5, le=2)]


def _as_names(value: object) -> object:
    """A name may hold spaces, or look like a number."""
    return [str(each) for each in (value if isinstance(value, list) else [value])]


_Heading = Annotated[str | None, BeforeValidator(lambda v: None if v is None else str(v))]


class ColumnsConfig(Section):
    audio: _Heading = None
    text: _Heading = None
    speaker: _Heading = None
    id: _Heading = None
    start: _Heading = None
    end: _Heading = None
    duration: _Heading = None
    channel: _Heading = None
    split: _Heading = None


class CorpusConfig(Section):
    name: Annotated[str, Field(pattern=r"^\w+$")] = "prompts"
    dir: Path | None = None
    extra_dirs: list[Path] = []
    layout: Literal["auto", "kaldi", "librispeech", "lhotse", "manifest", "beside"] = "auto"
    columns: ColumnsConfig = Field(default_factory=ColumnsConfig)
    transcripts: str | None = None
    tiers: Annotated[list[str], BeforeValidator(_as_names)] = []
    track: Annotated[int, Field(ge=0)] | None = None
    named_sets: bool | None = None
    hold_out: Literal["auto", "speaker", "recording", "utterance"] = "speaker"
    cut_over: Annotated[float, Field(ge=20)] | None = None
    retime: bool = False
    aligner: Path | None = None
    untranscribed: Path | None = None


class TeacherConfig(Section):
    model: str | None = None
    encoder: str = "openai/whisper-base"
    config: Path | None = None
    min_confidence: Share = 0.7


def _known_language(value: object) -> object:
    """Take `pt-BR` for `pt`, and `pt-pt` for `pt_PT`. YAML reads Norwegian's `no` as false."""
    if value is None:
        return None
    from unicode_rbnf import RbnfEngine

    known = {code.lower(): code for code in RbnfEngine.get_supported_languages()}
    typed = "no" if value is False else str(value).lower().replace("-", "_")
    if code := (known | {"nb": "no"}).get(typed if typed in known else typed.partition("_")[0]):
        return code
    raise ValueError(f"expected one of {', '.join(known.values())}")


class TextConfig(Section):
    rules: Annotated[Count, Field(le=3)] = 1
    language: Annotated[str | None, BeforeValidator(_known_language)] = None
    case: Literal["auto", "upper", "lower", "keep"] = "auto"
    punctuation: Literal["remove", "keep"] = "remove"

    @model_validator(mode="after")
    def _check(self) -> Self:
        # CLDR's Amharic lacks the words for the tens, and its Lao is half in Thai.
        if self.rules > 2 and self.language in ("am", "lo"):
            raise ValueError(f"numbers cannot be read in {self.language}; leave language unset")
        return self


class LexiconConfig(Section):
    source: Literal["auto", "cmudict", "graphemes"] = "auto"
    g2p: bool | None = None
    file: Path | None = None
    lang_dir: Path | None = None
    extra_words: Path | None = None
    silence_probability: Annotated[float, Field(gt=0, lt=1)] = 0.5

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.lang_dir and (self.file or self.extra_words):
            raise ValueError("a lang_dir has its own lexicon; drop it, or file and extra_words")
        return self


class LmConfig(Section):
    order: Annotated[Count, Field(le=MAX_ORDER)] = 3
    smoothing: Literal["witten_bell", "kneser_ney"] = "witten_bell"
    min_count: Count | None = None
    from_corpus: bool = False
    arpa: Path | None = None
    rescoring_arpa: Path | None = None
    text: list[Path] = []
    text_weight: Annotated[Positive, Field(lt=1)] | None = None
    min_weight: Annotated[Positive, Field(lt=1)] | None = None
    mixed_arpa: Path | None = None
    guessed_words: Literal["all", "confirmed"] = "all"
    text_words: Count = 100_000
    common_words: CountOrZero = 0
    whole_dictionary: bool = False
    subwords: CountOrZero | Literal["auto"] = 0
    neural: bool | Literal["auto"] = False
    graph_ngrams: Count = 600_000
    rescoring_ngrams: Annotated[Count, Field(le=200_000_000)] = 10_000_000

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.text and self.arpa:
            raise ValueError("arpa is a finished model, so text would not be used; drop one")
        if self.mixed_arpa and not self.text:
            raise ValueError("mixed_arpa joins the models of text; set that, or give it as arpa")
        return self


class FeaturesConfig(Section):
    sample_rate: Annotated[int, Field(ge=8000, le=48000)] = 16000
    front_end: Literal["mfcc", "log_mel"] = "mfcc"
    dim: Annotated[Count, Field(ge=8, le=128)] = 40
    frame_shift_ms: Annotated[Count, Field(ge=5, le=40)] = 10
    speeds: Annotated[list[Speed], LIST, Field(min_length=1)] = [0.9, 1.0, 1.1]
    min_volume: Positive = 0.125
    max_volume: Positive = 2.0
    cmvn: Literal["none", "speaker"] = "none"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_volume > self.max_volume:
            raise ValueError("min_volume must not exceed max_volume")
        if len(set(self.speeds)) < len(self.speeds):
            raise ValueError("speeds must differ from each other")
        return self

    @property
    def chooses_front_end(self) -> bool:
        names = {"front_end", "dim", "frame_shift_ms"}
        return bool(self.model_dump(include=names, exclude_defaults=True))


class AugmentConfig(Section):
    noise_dir: Path | None = None
    noise_share: Share = 0.3
    noise_alone_share: Share = 0.0
    min_snr: float = 5.0
    max_snr: float = 25.0
    reverb_share: Share = 0.0
    room_dir: Path | None = None
    telephone_share: Share = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_snr > self.max_snr:
            raise ValueError("min_snr must not exceed max_snr")
        if self.noise_alone_share and not self.noise_dir:
            raise ValueError("noise_alone_share needs recordings of noise; name them in noise_dir")
        return self
