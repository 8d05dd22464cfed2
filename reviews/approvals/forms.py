from typing import Any

from django import forms

from reviews.fields import TypedTextField
from reviews.queue.paging import PAGE_SIZE

_DAMAGED = dict.fromkeys(("invalid", "required"), "Reload the page, and tick again.")
_REVIEW_ID = forms.RegexField(r"^[0-9a-f]{24}:r[0-9]{1,9}\Z", error_messages=_DAMAGED)


class TickedReviews(forms.MultipleChoiceField):
    """Any review may be named, for one that has left the list must be rejected by name."""

    def clean(self, value: Any) -> list[str]:
        ticked = list(dict.fromkeys(_REVIEW_ID.clean(each) for each in value or ()))
        if not 0 < len(ticked) <= PAGE_SIZE:
            raise forms.ValidationError(f"Tick from 1 to {PAGE_SIZE} cases.")
        return ticked


class BatchForm(forms.Form):
    batch = forms.UUIDField(widget=forms.HiddenInput, error_messages=_DAMAGED)
    review_id = TickedReviews(label="Cases")
    rationale = TypedTextField(
        label="Rationale, kept with each", error_messages={"required": "Give your reason."}
    )
