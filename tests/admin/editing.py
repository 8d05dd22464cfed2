"""Using the policy editor as a browser would."""

from tests.support.pages import Form

DRAFTS = "/admin/underwriting/policydraft"


def save(client, url=f"{DRAFTS}/add/", **typed):
    """Submits the editor with these fields typed over. `a__b` stands for `a-b`."""
    form = Form(client, url, "Save rule" if "?rule=" in url else "Save draft")
    typed = {name.replace("__", "-"): value for name, value in typed.items()}
    return form.send(**{"note": "Why"} | typed)
