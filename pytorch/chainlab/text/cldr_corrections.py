"""Where the words that CLDR and unicode-rbnf give are wrong, missing, or not a speaker's."""

MAX_NUMBERS = {"ff": 10_000, "ga": 19_999, "zu": 10_000}
"""Above these, the rules give the same words for different numbers."""

PLAIN_YEARS = ("ak", "et", "fr", "ja", "ru")
"""CLDR's form for years suits only some dates in these, so a bare number is safer as a cardinal."""

POINTS = {"ja": "点", "kk": "бүтін", "ky": "бүтүн", "lt": "kablelis", "lv": "komats", "mt": "punt",
          "pl": "przecinek", "ru": "запятая"}  # fmt: skip

LETTERS = {"be": {"i": "і"}, "ja": {"〇": "零"}, "ro": {"ş": "ș", "ţ": "ț"}, "zh": {"〇": "零"}}


def _counted(one: str, few: str, other: str, gender: str = "masculine") -> str:
    forms = f"one{{{one}}}few{{{few}}}other{{{other}}}"
    return f"←%spellout-cardinal-{gender}← $(cardinal,{forms})$[ →→]"


RULES: dict[str, dict[str, dict[int | str, str]]] = {
    "az": {"cardinal": {"-x": "mənfi →→", 80: "səksən[ →→]", 100: "yüz[ →→]", 200: "←← yüz[ →→]",
                        1000: "min[ →→]", 2000: "←← min[ →→]"}},
    "bs": {"cardinal-feminine": {1: "jedna", 2: "dvije"},
           "cardinal-masculine": {1000: "hiljadu[ →→]",
                                  2000: _counted("hiljada", "hiljade", "hiljada", "feminine")}},
    "lt": {"cardinal-masculine": {
        "-x": "minus →→",
        2 * 10**3: _counted("tūkstantis", "tūkstančiai", "tūkstančių"),
        2 * 10**6: _counted("milijonas", "milijonai", "milijonų"),
        2 * 10**9: _counted("milijardas", "milijardai", "milijardų"),
        2 * 10**12: _counted("trilijonas", "trilijonai", "trilijonų")}},
    "sl": {"cardinal-masculine": {3 * 10**3: "←← tisoč[ →→]", 3 * 10**6: "←← milijone[ →→]",
                                  3 * 10**9: "←← milijarde[ →→]", 3 * 10**12: "←← bilijone[ →→]"}},
}  # fmt: skip
"""By language, set of rules, and the number from which a rule holds; in ICU's notation."""

PERCENT = {
    "ar": "{} بالمئة", "ga": "{} faoin gcéad", "ko": "{} 퍼센트", "lb": "{} Prozent",
    "mt": "{} fil-mija", "ro": "{} la sută", "vi": "{} phần trăm",
    **dict.fromkeys(("yue", "yue_Hans", "zh", "zh_Hant"), "百分之{}"),
}  # fmt: skip

_SIMPLIFIED = {"CNY": "元", "USD": "美元", "EUR": "欧元", "GBP": "英镑"}
_TRADITIONAL = {"CNY": "元", "USD": "美元", "EUR": "歐元", "GBP": "英鎊"}
CURRENCIES = {
    "de": {"JPY": "Yen"},
    "de_CH": {"JPY": "Yen"},
    "it": {"GBP": "sterlina sterline"},
    "ja": {"JPY": "円", "USD": "ドル", "GBP": "ポンド"},
    "ko": {"USD": "달러", "KRW": "원", "JPY": "엔", "GBP": "파운드"},
    "pl": {"PLN": "złoty złote złotych"},
    "pt": {"BRL": "real reais"},
    "tr": {"USD": "dolar", "TRY": "lira", "GBP": "sterlin"},
    **dict.fromkeys(("zh", "yue_Hans"), _SIMPLIFIED),
    **dict.fromkeys(("zh_Hant", "yue"), _TRADITIONAL),
}
"""By locale: the name for one, perhaps for a few, and for more."""
