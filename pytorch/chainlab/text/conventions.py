"""How each language writes and says what stands around its numbers. CLDR does not record this."""

CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "￥": "JPY", "₹": "INR", "₽": "RUB",
              "₩": "KRW", "₺": "TRY", "₴": "UAH", "₪": "ILS", "R$": "BRL",
              **{code: code for code in ("CHF", "EUR", "GBP", "USD")}}  # fmt: skip
LOCAL_CURRENCIES = {
    "cs": {"Kč": "CZK"}, "da": {"kr": "DKK"}, "is": {"kr": "ISK"}, "nn": {"kr": "NOK"},
    "no": {"kr": "NOK"}, "pl": {"zł": "PLN"}, "ru": {"руб": "RUB"}, "sv": {"kr": "SEK"},
    "tr": {"TL": "TRY"}, **{code: {"¥": "CNY", "￥": "CNY"} for code in ("yue", "zh")},
}  # fmt: skip

UNITS = {
    "%": "percent", "％": "percent", "٪": "percent", "‰": "permille", "°C": "celsius",
    "℃": "celsius", "°F": "fahrenheit", "°": "angle-degree", "km/h": "kilometer-per-hour",
    "mph": "mile-per-hour", "m/s": "meter-per-second", "km": "length-kilometer",
    "m": "length-meter", "cm": "length-centimeter", "mm": "length-millimeter",
    "km²": "square-kilometer", "m²": "square-meter", "cm²": "square-centimeter",
    "m³": "cubic-meter", "cm³": "cubic-centimeter", "kg": "mass-kilogram", "g": "mass-gram",
    "mg": "mass-milligram", "l": "volume-liter", "ml": "volume-milliliter", "kW": "kilowatt",
    "kWh": "energy-kilowatt-hour", "Hz": "frequency-hertz", "kHz": "kilohertz",
    "MHz": "megahertz", "GHz": "gigahertz", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte",
}  # fmt: skip

_SIGNS = "&+=×÷–"
_SIGN_WORDS = {
    "ca": "i,més,igual a,per,dividit per,a", "cs": "a,plus,rovná se,krát,děleno,až",
    "da": "og,plus,er lig med,gange,divideret med,til",
    "de": "und,plus,gleich,mal,geteilt durch,bis",
    "en": "and,plus,equals,times,divided by,to", "es": "y,más,igual a,por,dividido por,a",
    "fi": "ja,plus,on,kertaa,jaettuna,", "fr": "et,plus,égale,fois,divisé par,à",
    "it": "e,più,uguale,per,diviso,", "ja": "アンド,プラス,イコール,かける,わる,から",
    "ko": "앤,플러스,은,곱하기,나누기,에서", "nl": "en,plus,is,keer,gedeeld door,tot",
    "no": "og,pluss,er lik,ganger,delt på,til", "pl": "i,plus,równa się,razy,przez,do",
    "pt": "e,mais,igual a,vezes,dividido por,a", "ru": "и,плюс,равно,умножить на,разделить на,",
    "sv": "och,plus,är lika med,gånger,delat med,till", "tr": "ve,artı,eşittir,çarpı,bölü,",
    "zh": "和,加,等于,乘,除以,到", "zh_Hant": "和,加,等於,乘,除以,到",
}  # fmt: skip
SIGNS = {code: dict(zip(_SIGNS, x.split(","), strict=True)) for code, x in _SIGN_WORDS.items()}
"""The dash is that of a range, which some languages pass over in silence."""

FRACTIONS = {"ja": "{below}分の{above}", "ko": "{below} 분의 {above}",
             **dict.fromkeys(("yue", "zh"), "{below}分之{above}")}  # fmt: skip

GENDERED = ("ca", "de", "es", "fr", "it", "pt")
"""In these, a number before a currency or a unit takes its gender."""

TIMES = {
    "de": ("masculine", "{hour} Uhr", "{hour} Uhr {minute}"),
    "fr": ("feminine", "{hour} {hours}", "{hour} {hours} {minute}"),
    "nl": ("", "{hour} uur", "{hour} uur {minute}"),
    "es": ("feminine", "{hour}", "{hour} y {minute}"),
    "it": ("feminine", "{hour}", "{hour} e {minute}"),
    "pt": ("feminine", "{hour} {hours}", "{hour} e {minute}"),
    "ja": ("", "{hour}時", "{hour}時{minute}分"),
}
"""The hour's gender, and the words on the hour and past it. Others read the digits as written."""

_DOTTED = r"#\.(?=\s[a-zß-öø-ÿа-яčćđłőřśšşűźżž])"
_DAY = r"(?=\d\d?\s)#(?=\s(?:MONTH)\b)"
_ROMANCE = {r"#\.?º": "-masculine", r"#\.?ª": "-feminine"}
ORDINALS = {
    "en": {"#(?i:st|nd|rd|th)": ""},
    "fr": {"#(?:re|ère)": "-feminine", "#(?:er|e|ème)": "-masculine"},
    "nl": {"#(?:e|ste|de)": ""},
    "sv": {"#:[ae]": "-neuter", _DAY: "-neuter"},
    "ru": {
        _DAY: "-masculine-genitive",
        r"(?=\d{4})#(?=\sгода)|#-го": "-masculine-genitive",
        r"(?=\d{4})#(?=\sгоду)": "-masculine-locative",
        r"(?=\d{4})#(?=\sгод\b)|#-й": "-masculine",
        "#-я": "-feminine",
    },
    "bg": {_DAY: "-masculine"},
    "da": {_DOTTED: "-common"},
    "pl": {_DOTTED: "", _DAY: ""},
    **dict.fromkeys(("es", "it", "pt"), _ROMANCE),
    **{code: {_DAY: ""} for code in ("be", "mk", "uk")},
    **{code: {_DOTTED: "-masculine"} for code in ("hr", "no")},
    **{
        code: {_DOTTED: ""}
        for code in ["bs", "cs", "et", "fi", "fo", "hu", "is", "lv", "nn", "sk", "sl", "sr", "tr"]
    },
}
"""How an ordinal is written, with `#` for its digits, and the form that it then takes."""

DAY_FORMS = {
    "da": "-common", "de": "-r", "fi": "", "no": "-masculine", "sv": "-neuter",
    **dict.fromkeys(("ca", "es", "fr", "it", "nl", "pt", "ro")),
    **dict.fromkeys(("id", "ja", "ms", "tr", "yue", "zh")),
}  # fmt: skip
"""The form of ordinal for the day of a date, or None for a cardinal. Others read the numbers."""
