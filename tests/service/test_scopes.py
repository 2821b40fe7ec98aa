import re

from matchreel_api.access import OPENAPI_PATH, declared_scopes
from matchreel_api.app import create_app
from matchreel_store.objects.folder import LINK_PATH


def test_every_route_declares_its_scope():
    app = create_app()
    keyed = [
        rule
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith("/v1/") and not rule.rule.startswith((OPENAPI_PATH, LINK_PATH))
    ]
    assert keyed
    assert [rule.endpoint for rule in keyed if not declared_scopes(app.view_functions[rule.endpoint])] == []


def test_a_key_opens_the_routes_of_its_scope_and_no_others(idle_service, idle_tenant):
    paths = idle_tenant.ok("GET", "/openapi.json")["paths"]
    opened = {}
    for scope in ("read", "submit", "review", "admin"):
        caller, opened[scope] = idle_service.new_key(idle_tenant, scope), set()
        rights = caller.ok("GET", "/key")["scopes"]
        for path, methods in paths.items():
            for method, operation in methods.items():
                if "security" not in operation:
                    continue
                answer = caller.request(method, re.sub("{.*?}", "1", path.removeprefix("/v1")))
                is_documented = any(way["key"][0] in rights for way in operation["security"])
                assert (answer.status_code != 403) == is_documented, (scope, method, path)
                if is_documented:
                    opened[scope].add(operation["operationId"])
                else:
                    assert answer.json()["code"] == "missing_scope"

    changing = {name for name in opened["read"] if not name.startswith(("get_", "list_", "search"))}
    assert changing == {"create_preview", "create_thumbnails"}
    assert {"give_feedback", "create_reel", *opened["read"]} <= opened["review"]
    assert {"create_upload", "create_job", "get_job"} <= opened["submit"]
    assert not {"create_job", "cancel_job"} & opened["review"]
    assert not {"get_highlights", "get_render", "give_feedback"} & opened["submit"]
    for_admins = opened["admin"] - opened["submit"] - opened["review"]
    assert {"delete_job", "create_webhook", "list_webhooks", "list_deliveries", "change_model"} <= for_admins


def test_an_editor_cannot_replay_the_answer_that_holds_a_secret(idle_service, idle_tenant):
    call = {"json": {"url": f"{idle_service.url}/hook"}, "headers": {"Idempotency-Key": "hook"}}
    assert "secret" in idle_tenant.post("/webhooks", **call).json()
    assert idle_service.new_key(idle_tenant, "review").post("/webhooks", **call).status_code == 403


def test_the_command_makes_and_lists_a_key_with_scopes(idle_service, idle_tenant):
    key = idle_service.run("keys", "create", "--tenant", idle_tenant.name, "--scope", "Submit, read").stdout
    shown = idle_tenant.get("/key", headers={"Authorization": f"Bearer {key.strip()}"}).json()
    assert shown == {"tenant": idle_tenant.name, "scopes": ["read", "submit"]}
    listed = idle_service.run("keys", "list", "--tenant", idle_tenant.name).stdout
    assert [line.split("\t")[-1] for line in listed.splitlines()] == ["admin", "read,submit"]
