"""How Kaldi extracts online i-vectors for us: in stage 3, in recognition, and in the exports."""

EXTRACTOR_FILES = {
    "cmvn-config": "online_cmvn.conf",
    "splice-config": "splice.conf",
    "lda-matrix": "final.mat",
    "global-cmvn-stats": "global_cmvn.stats",
    "diag-ubm": "final.dubm",
    "ivector-extractor": "final.ie",
}
# Vosk has these built in.
EXTRACTOR_SETTINGS = {
    "ivector-period": 10,
    "posterior-scale": 0.1,
    "num-gselect": 5,
    "min-post": 0.025,
    "max-count": 100,
}


def extractor_options(extractor: str) -> list[str]:
    files = {option: f"{extractor}/{name}" for option, name in EXTRACTOR_FILES.items()}
    return [f"--{option}={value}" for option, value in (files | EXTRACTOR_SETTINGS).items()]
