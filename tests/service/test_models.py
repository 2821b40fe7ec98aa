"""A tenant's own models."""

import pytest

from benchmarks.service.caller import CHEAP, storage
from matchreel.models.files import Bundle, Card


def bundle(version, **settings):
    card = Card(name="rovers", version=version, data="none", terms="none", settings=settings)
    return Bundle(card, {"notes.json": b"{}"}).to_bytes()


def add(tenant, content, **fields):
    return tenant.ok("POST", "/models", upload_id=tenant.upload(content, "model.zip"), **fields)


def test_a_job_records_the_model_that_it_used(service, tenant, crowd):
    model = add(tenant, bundle("7"), is_default=True)
    assert storage.get(model["url"]).content == bundle("7")
    assert tenant.ok("GET", "/uploads")["data"] == []
    job_id = tenant.submit(crowd)
    assert tenant.result(job_id)["model"] == "rovers@7"

    tenant.ok("DELETE", f"/models/{model['id']}")
    assert service.object_keys(f"tenants/{tenant.tenant_id}/models/") == []
    assert (tenant.job(job_id)["model_id"], tenant.job(job_id)["model_version"]) == (model["id"], "7")


def test_the_default_serves_its_own_sport_unless_another_model_is_named(idle_tenant):
    upload_id = idle_tenant.upload(b"a match")

    def version_used(sport="football", **fields):
        options = CHEAP | {"sport": sport}
        return idle_tenant.ok("POST", "/jobs", upload_id=upload_id, options=options, **fields)[
            "model_version"
        ]

    first = add(idle_tenant, bundle("1", sport="football"), is_default=True)
    second = add(idle_tenant, bundle("2", sport="football"), is_default=True)
    assert [model["is_default"] for model in idle_tenant.ok("GET", "/models")["data"]] == [True, False]
    assert (version_used(), version_used(model_id=first["id"])) == ("2", "1")
    assert version_used("basketball") is version_used(model_id="built-in") is None

    named = idle_tenant.ok("POST", "/jobs", upload_id=upload_id, model_id=first["id"])
    assert named["options"]["sport"]["name"] == "football"

    assert idle_tenant.delete(f"/models/{second['id']}").status_code == 409
    assert not idle_tenant.ok("PATCH", f"/models/{second['id']}", is_default=False)["is_default"]
    assert version_used() is None


def test_a_file_that_is_no_model_is_refused(idle_tenant):
    with pytest.raises(RuntimeError, match=r"422.*not a model"):
        add(idle_tenant, b"not a zip file")
