"""The lender's system, calling the API in the test's own process."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support.desk import APPLICATION


class Lender:
    def __init__(self, token):
        self.token = token
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def get(self, address, **query):
        return self.client.get(f"/api/v1/{address}", query)

    def post(self, address, body):
        text = body if isinstance(body, str | bytes) else json.dumps(body)
        return self.client.post(f"/api/v1/{address}", text, "application/json")

    def apply(self, reference="WEB-1", **changes):
        return self.post("applications", APPLICATION | {"reference": reference} | changes)

    def read(self, reference):
        answer = self.get(f"applications/{reference}")
        assert answer.status_code == 200, answer.content
        return answer.json()

    def send_document(self, reference, content):
        upload = {"file": SimpleUploadedFile("stub.pdf", content)}
        return self.client.post(f"/api/v1/applications/{reference}/documents", upload)

    def relay(self, reference, action, command_id="1", **more):
        body = {"command_id": command_id, "action": action, **more}
        return self.post(f"applications/{reference}/commands", body)


def problem(answer, status):
    """What it says of each field, once it has been checked to be an RFC 9457 problem."""
    assert (answer.status_code, answer["Content-Type"]) == (status, "application/problem+json")
    body = answer.json()
    assert (body["status"], body["type"]) == (status, "about:blank")
    assert body["title"]
    assert body["detail"]
    return {error["field"]: error["detail"] for error in body["errors"]}
