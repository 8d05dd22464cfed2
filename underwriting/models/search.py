"""Names and references in forms that an index can search, with no Postgres extension."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.search import SearchQuery, SearchVectorField
from django.db import connection
from django.db.models import Func, TextField

# Accents come apart from their letters and go, as do apostrophes. Letters such as ø have no parts.
_PLAIN = (
    "translate(regexp_replace(replace(normalize(%(expressions)s, NFKD), 'ß', 'ss'),"
    r" '[\u0300-\u036f\u0027\u2019]', '', 'g'), 'øØłŁđĐı-./', 'oollddi   ')"
)


class NameWords(Func):
    template = f"strip(to_tsvector('simple', {_PLAIN}))"
    output_field = SearchVectorField()


class ReferenceNumbers(Func):
    """The numbers in a reference, without leading zeros: LN-2027-0042 has 2027 and 42."""

    template = "array_remove(regexp_split_to_array(%(expressions)s, '(^|[^0-9]+)0*'), '')"
    output_field = ArrayField(TextField())


def reference_key(reference: str) -> str:
    """The same for `LN-88` and `ln-88`, and for `000901` and the `901` that a spreadsheet makes."""
    return reference.lower().lstrip("0")


class ReferenceKey(Func):
    """`reference_key`, in SQL."""

    template = "ltrim(lower(%(expressions)s), '0')"
    output_field = TextField()


def name_query(text: str) -> SearchQuery:
    """Matches the names that have a word starting with each word of the text."""
    words = NameWords.template % {"expressions": "%s"}
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT string_agg(quote_literal(lexeme) || ':*', ' & ') FROM unnest({words})", [text]
        )
        [query] = cursor.fetchone()
    return SearchQuery(query or "", config="simple", search_type="raw")
