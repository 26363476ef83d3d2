"""One browser tab on the console, which notes everything that must never happen."""

import json
import re
from urllib.parse import quote, urlencode, urlsplit

from tests.support.client import TOKEN
from tests.support.waiting import wait_for

# The browser maps it to loopback, but gives it none of the trust of localhost: it is plain http.
HOST = "console.test"
FIRST_HOURS = {"from": "2024-07-03T10:00Z", "to": "2024-07-03T16:00Z"}


class Console:
    def __init__(self, page, cluster):
        self.page, self.cluster = page, cluster
        self.origin = f"http://{HOST}:{cluster.port}"
        # Chromium logs each refused call as an error. A test lists the statuses that it provokes.
        self.expected, self.faults, self.requests = set(), [], []
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.faults.append(f"uncaught: {error.stack}"))
        page.on("dialog", lambda dialog: (self.faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", self._requested)

    def _logged(self, message):
        failed = re.match(r"Failed to load resource: \D*(\d*)", message.text)
        if message.type in ("error", "warning") and not (failed and int(failed[1] or 0) in self.expected):
            self.faults.append(f"logged: {message.text}")

    def _requested(self, request):
        self.requests.append(request)
        if not request.url.startswith(f"{self.origin}/") or TOKEN in request.url:
            self.faults.append(f"requested: {request.url}")

    def open(self, route="", token=TOKEN, **query):
        self.page.goto(f"{self.origin}/hydration/#/{quote(route)}?{urlencode(query)}")
        if token and not self.page.evaluate("sessionStorage.length"):
            self.sign_in(token)

    def draft(self, archive="numbers", **query):
        self.open("new", archive=archive, **FIRST_HOURS | query)

    def ended_job(self, archive, hours=1, **more):
        """Runs a job to its end, opens its page, and returns its id."""
        job = self.cluster.finish(self.cluster.submit(archive, hours, **more))["jobId"]
        self.open(f"jobs/{job}")
        self.status.wait_for()
        return job

    def sign_in(self, token):
        self.field("Token").fill(token)
        self.page.keyboard.press("Enter")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def choice(self, name):
        return self.page.get_by_role("combobox", name=name)

    def panel(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    @property
    def main(self):
        return self.page.locator("main")

    @property
    def status(self):
        return self.page.locator("h1 + .badge")

    @property
    def messages(self):
        return self.page.locator(".line .message")

    @property
    def job(self):
        self.status.wait_for()
        return re.search(r"#/jobs/([0-9a-f-]{36})", self.page.url)[1]

    def add_filter(self, field, operation, value):
        self.button("+ Field filter" if field else "+ Message filter").click()
        if field:
            self.page.keyboard.type(field)
        self.field("Operation").last.select_option(operation)
        self.field("Value").last.fill(value)

    def drag(self, plot, start, end):
        """Between two shares of a chart's width."""
        plot.scroll_into_view_if_needed()
        box, mouse = plot.bounding_box(), self.page.mouse
        mouse.move(box["x"] + box["width"] * start, box["y"] + 50)
        mouse.down()
        mouse.move(box["x"] + box["width"] * end, box["y"] + 50)
        mouse.up()

    def cells(self):
        """How many cells of each state the strip draws."""
        return self.page.locator(".cells path").evaluate_all(
            "all => Object.fromEntries(all.map(p => [p.dataset.state, p.getAttribute('d').split('M').length - 1]))"
        )

    def clipboard(self):
        """Once the page says that it has copied, which may follow a request."""
        self.page.get_by_text(re.compile("^Copied")).wait_for()
        other = self.page.context.new_page()
        other.set_content("<textarea></textarea>")
        other.locator("textarea").press("ControlOrMeta+V")
        return other.locator("textarea").input_value()

    def sent(self, call):
        """The body of each such call so far."""
        return [each.post_data_json for each in self.requests if each.url.endswith(f"/query/{call}")]

    def until(self, condition, what):
        # Playwright hands over its events only while it is being called.
        return wait_for(lambda: self.page.evaluate("true") and condition(), what)

    def intercept(self, call, handler, **options):
        self.page.route(f"**/query/{call}", handler, **options)

    def forward(self, route, path=None):
        """The real service's answer to an intercepted request."""
        request = route.request
        path = path or urlsplit(request.url).path
        return self.cluster.request(
            request.method, path, headers=request.headers, data=request.post_data_buffer
        )

    def amend(self, call, **changes):
        """Changes some keys of each real answer, for those that only a huge archive would give."""
        self.intercept(
            call, lambda route: route.fulfill(body=json.dumps(self.forward(route).json() | changes))
        )
