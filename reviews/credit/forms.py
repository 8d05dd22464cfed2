from django import forms

from reviews.fields import ColumnField, TypedTextField
from underwriting.evidence.smartapi.mismo import LARGEST_BYTES

KEPT_IF_EMPTY = "Left empty, it stays as it is."


class AttachForm(forms.Form):
    review_id = forms.RegexField(r"^[\w:]{1,100}\Z", widget=forms.HiddenInput)
    file = forms.FileField(
        label="Credit report",
        help_text=f"MISMO 3.4 XML, as SmartAPI returns it. Up to {LARGEST_BYTES // 1024**2} MiB.",
        widget=forms.FileInput({"accept": ".xml,application/xml,text/xml"}),
    )

    def clean_file(self) -> bytes:
        """One byte more than may be read, so that the reader sees that there is too much."""
        content: bytes = self.cleaned_data["file"].read(LARGEST_BYTES + 1)
        return content


class IdentityForm(forms.Form):
    ssn = ColumnField("ssn", help_text=KEPT_IF_EMPTY)
    date_of_birth = ColumnField("date_of_birth", help_text=f"YYYY-MM-DD. {KEPT_IF_EMPTY}")
    applicant_address = ColumnField(
        "applicant_address",
        help_text="Street, city, state and ZIP code.",
        widget=forms.Textarea({"rows": 2}),
    )
    reason = TypedTextField(
        label="Where this comes from", max_length=500, help_text="Such as “Read from the card”."
    )
