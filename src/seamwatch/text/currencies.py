"""The ways that people write a currency."""

_DOLLARS = "usd cad aud nzd sgd hkd mxn"
_SPELLINGS = {
    "$ dollar dollars": _DOLLARS,
    "€ euro euros": "eur",
    "£ pound pounds sterling": "gbp",
    "¥": "jpy cny",
    "yen": "jpy",
    "yuan renminbi rmb": "cny",
    "₹ rupee rupees": "inr",
    "₩": "krw",
    "franc francs": "chf",
    "krona kronor krone kroner kr": "sek nok dkk",
    "zloty zł": "pln",
    "peso pesos": "mxn",
    "reais": "brl",
    "dirham dirhams": "aed",
    "shekel shekels ₪": "ils",
}

CODES = frozenset(" ".join([*_SPELLINGS.values(), "zar czk huf thb idr myr twd ngn kes uah"]).split())

MEANINGS = {code: (code,) for code in sorted(CODES)} | {
    spelling: tuple(codes.split()) for spellings, codes in _SPELLINGS.items() for spelling in spellings.split()
}
"""From a lower-case word or sign to the codes that it may stand for."""

SIGNS = "".join(spelling for spelling in MEANINGS if not spelling.isalpha())
