from underwriting.lending.facts import Contradiction


def test_a_contradiction_holds_values_and_one_stored_in_words_is_shown_as_it_was():
    def contradiction(supplied, other):
        return Contradiction(
            figure="monthly_debt", supplied=supplied, other=other, other_source="X"
        )

    assert contradiction("2400.00", "410.5").values == [2400, 410.5]
    expected = "Monthly debt: $2,400 supplied, $410.50 from X"
    assert str(contradiction("2400.00", "410.5")) == expected
    assert str(contradiction("$2,400", "$410.50")) == expected
