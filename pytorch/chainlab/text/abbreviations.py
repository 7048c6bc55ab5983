"""Abbreviations that are read as other words. CLDR has no list of these."""

_ABBREVIATIONS = {
    "en": {
        "mr": "mister", "mrs": "missus", "dr": "doctor", "messrs": "messieurs", "mme": "madame",
        "mlle": "mademoiselle", "prof.": "professor", "capt": "captain", "col.": "colonel",
        "gen.": "general", "lt.": "lieutenant", "lieut": "lieutenant", "sgt": "sergeant",
        "gov.": "governor", "rev.": "reverend", "hon.": "honorable", "jr": "junior",
        "sr.": "senior", "esq": "esquire", "mt.": "mount", "ave.": "avenue", "blvd": "boulevard",
        "rd.": "road", "dept": "department", "ltd": "limited", "inc.": "incorporated",
        "etc": "et cetera", "vs": "versus", "e.g.": "for example", "i.e.": "that is",
        "viz.": "namely", "approx": "approximately", "feb.": "february", "aug.": "august",
        "sept.": "september", "oct.": "october", "nov.": "november", "dec.": "december",
    },
    "de": {
        "dr": "Doktor", "prof.": "Professor", "hr.": "Herr", "nr.": "Nummer", "str.": "Straße",
        "z.b.": "zum Beispiel", "d.h.": "das heißt", "usw": "und so weiter", "ca.": "circa",
        "bzw": "beziehungsweise", "ggf": "gegebenenfalls", "evtl": "eventuell",
    },
    "es": {
        "sr.": "señor", "sra": "señora", "srta": "señorita", "dr": "doctor", "dra.": "doctora",
        "ud.": "usted", "uds": "ustedes", "etc": "etcétera",
    },
    "fr": {
        "mme": "madame", "mlle": "mademoiselle", "dr": "docteur", "mgr": "monseigneur",
        "etc": "et cetera",
    },
    "it": {"sig.": "signor", "dott.": "dottor", "prof.": "professor", "ecc.": "eccetera"},
    "nl": {"dhr": "de heer", "mevr": "mevrouw", "dr": "dokter", "enz": "enzovoort"},
    "pt": {"sr.": "senhor", "sra": "senhora", "dr": "doutor", "dra.": "doutora"},
    "tr": {"dr": "doktor", "prof.": "profesör", "vb.": "ve benzeri", "vs.": "vesaire"},
}  # fmt: skip


def expand_abbreviation(written: str, language: str | None) -> str | None:
    """One that is listed with its full stop needs it, since it may be a word without."""
    table = _ABBREVIATIONS.get((language or "").partition("_")[0], {})
    return table.get(written.lower()) or table.get(written.lower().removesuffix("."))
