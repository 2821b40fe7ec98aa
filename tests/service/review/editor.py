"""An editor at the review page in Chromium."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.service.staged_matches import staged_job

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
LANDSCAPE = PHONE | {"viewport": {"width": 740, "height": 360}}
PATIENCE_MS = 180_000
API = "**/v1/**"


class Editor:
    """Its pages must raise no script error, break no rule of their policy and run no text as markup."""

    def __init__(self, browser, service, tenant):
        self.browser, self.service, self.tenant = browser, service, tenant
        self.faults, self.context, self.job_id = [], None, None

    def open(self, place="", device=LAPTOP):
        """A new tab, signed in."""
        self.context = self.context or self.browser.new_context(**device)
        page = self.context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", self._on_dialog)
        page.on("console", lambda said: "Content Security" in said.text and self.faults.append(said.text))
        page.goto(f"{self.service.url}/review/#/{place}")
        sign_in(page, self.tenant.key)
        expect(page.locator(".sign-in")).to_have_count(0)
        return page

    def open_match(self, analysis=None, device=LAPTOP, **upload):
        """A staged match: the same one in every tab."""
        self.job_id = self.job_id or staged_job(self.service, self.tenant, analysis, **upload)
        page = self.open(f"jobs/{self.job_id}", device)
        expect(page.locator(".card").first).to_be_visible()
        return page

    def stored(self, page, *fields):
        """Those fields of each entry of the match's feedback, once the page says that all is saved."""
        expect(page.locator("#saving")).to_have_text("Saved")
        rows = self.tenant.ok("GET", f"/jobs/{self.job_id}/feedback")["data"]
        return [tuple(row[field] for field in ("highlight", *fields)) for row in rows]

    def jobs(self):
        return self.tenant.ok("GET", "/jobs")["data"]

    def close(self):
        if self.context:
            self.context.close()

    def _on_dialog(self, dialog):
        if dialog.type != "beforeunload":
            self.faults.append(dialog.message)
        dialog.accept()


def sign_in(page, key):
    page.get_by_label("API key").press("Control+a")
    page.keyboard.insert_text(key)
    page.keyboard.press("Enter")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def retype(page, label, text):
    page.get_by_label(label, exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def drag_start(page, pixels):
    handles = page.locator(".handles")
    box, share = (
        handles.bounding_box(),
        float(handles.evaluate("node => node.style.getPropertyValue('--from')")),
    )
    page.mouse.move(left := box["x"] + 7 + share * (box["width"] - 14), middle := box["y"] + 15)
    page.mouse.down()
    page.mouse.move(left + pixels, middle, steps=3)
    page.mouse.up()


@contextmanager
def intercepted(page, address=API, handler=lambda route: route.abort()):
    """By default, the service is down."""
    page.route(address, handler)
    yield
    page.unroute(address, handler)


def losing_first_answer(method):
    """A handler: the first such request reaches the service, and its answer does not reach the page."""
    lost = []

    def handle(route):
        if route.request.method != method or lost:
            return route.continue_()
        lost.append(route.fetch())
        return route.abort()

    return handle
