from django.db.migrations.recorder import MigrationRecorder


def test_liveness_needs_no_database_sign_in_or_known_host(client):
    assert client.get("/healthz", headers={"Host": "pod.invalid"}).json() == {"status": "alive"}


def test_readiness_waits_for_migrations(client, db):
    assert client.get("/readyz").status_code == 200
    MigrationRecorder.Migration.objects.filter(name="0002_guards").delete()
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()) == (503, {"status": "migrations not applied"})
