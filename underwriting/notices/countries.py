"""Where a letter can go abroad, by the English names that people write on an envelope."""

import re
import unicodedata

# Georgia by itself is left out: it is far more likely the state, with its ZIP code missing.
_NAMES = """
Afghanistan, Albania, Algeria, Andorra, Angola, Anguilla, Antigua and Barbuda, Argentina, Armenia,
Aruba, Australia, Austria, Azerbaijan, Bahamas, Bahrain, Bangladesh, Barbados, Belarus, Belgium,
Belize, Benin, Bermuda, Bhutan, Bolivia, Bonaire, Bosnia and Herzegovina, Botswana, Brazil,
British Virgin Islands, Brunei, Bulgaria, Burkina Faso, Burma, Burundi, Cabo Verde, Cambodia,
Cameroon, Canada, Cape Verde, Cayman Islands, Central African Republic, Chad, Chile, China,
Colombia, Comoros, Congo, Cook Islands, Costa Rica, Cote d'Ivoire, Croatia, Cuba, Curacao, Cyprus,
Czech Republic, Czechia, Denmark, Djibouti, Dominica, Dominican Republic, East Timor, Ecuador,
Egypt, El Salvador, England, Equatorial Guinea, Eritrea, Estonia, Eswatini, Ethiopia,
Falkland Islands, Faroe Islands, Fiji, Finland, France, French Guiana, French Polynesia, Gabon,
Gambia, Germany, Ghana, Gibraltar, Great Britain, Greece, Greenland, Grenada, Guadeloupe, Guatemala,
Guernsey, Guinea, Guinea-Bissau, Guyana, Haiti, Honduras, Hong Kong, Hungary, Iceland, India,
Indonesia, Iran, Iraq, Ireland, Isle of Man, Israel, Italy, Ivory Coast, Jamaica, Japan, Jersey,
Jordan, Kazakhstan, Kenya, Kiribati, Korea, Kosovo, Kuwait, Kyrgyzstan, Laos, Latvia, Lebanon,
Lesotho, Liberia, Libya, Liechtenstein, Lithuania, Luxembourg, Macao, Macau, Madagascar, Malawi,
Malaysia, Maldives, Mali, Malta, Martinique, Mauritania, Mauritius, Mayotte, Mexico, Moldova,
Monaco, Mongolia, Montenegro, Montserrat, Morocco, Mozambique, Myanmar, Namibia, Nauru, Nepal,
Netherlands, New Caledonia, New Zealand, Nicaragua, Niger, Nigeria, North Korea, North Macedonia,
Northern Ireland, Norway, Oman, Pakistan, Palestine, Panama, Papua New Guinea, Paraguay, Peru,
Philippines, Poland, Portugal, Qatar, Republic of Georgia, Reunion, Romania, Russia, Rwanda,
Saint Barthelemy, Saint Helena, Saint Kitts and Nevis, Saint Lucia, Saint Martin,
Saint Pierre and Miquelon, Saint Vincent and the Grenadines, Samoa, San Marino,
Sao Tome and Principe, Saudi Arabia, Scotland, Senegal, Serbia, Seychelles, Sierra Leone, Singapore,
Sint Maarten, Slovakia, Slovenia, Solomon Islands, Somalia, South Africa, South Korea, South Sudan,
Spain, Sri Lanka, Sudan, Suriname, Sweden, Switzerland, Syria, Taiwan, Tajikistan, Tanzania,
Thailand, Timor-Leste, Togo, Tonga, Trinidad and Tobago, Tunisia, Turkey, Turkiye, Turkmenistan,
Turks and Caicos Islands, Tuvalu, UAE, Uganda, UK, Ukraine, United Arab Emirates, United Kingdom,
Uruguay, Uzbekistan, Vanuatu, Vatican City, Venezuela, Vietnam, Wales, Yemen, Zambia, Zimbabwe
"""


def _letters(name: str) -> str:
    """The same whatever its capitals, accents and punctuation, and with "the" or without."""
    return re.sub(r"\bthe\b|\band\b|[^a-z]", "", unicodedata.normalize("NFD", name.lower()))


_KNOWN = frozenset(map(_letters, _NAMES.split(",")))


def is_foreign_country(name: str) -> bool:
    """Also by its formal name, such as "Republic of Korea"."""
    letters = _letters(name)
    return letters in _KNOWN or letters.rpartition("republicof")[2] in _KNOWN
