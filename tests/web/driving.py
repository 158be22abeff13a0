"""The workbench as a user drives it in a browser, and as a host asks it."""

import html
import json
import re

from rulecast.apps.web.workbench import Workbench


class Bench:
    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.wait_for_selector("body[data-layout]:not([data-busy])")
        return self

    def field(self, name):
        return self.page.locator(f'[name="{name}"]')

    def set(self, name, value):
        control = self.field(name)
        control.evaluate("one => { for (let at = one; (at = at.parentNode.closest('details')); ) at.open = true }")
        is_a_list = control.evaluate("one => one.tagName") == "SELECT"
        control.select_option(value) if is_a_list else control.fill(value)
        return self.settled()

    def go(self, link):
        self.page.get_by_role("link", name=link, exact=True).click()
        return self.settled()

    def press(self, button):
        self.page.get_by_role("button", name=button).first.click()
        return self.settled()

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.locator(button).first.click()
        download.value.save_as(download.value.suggested_filename)
        return download.value.suggested_filename

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def figures(self, key):
        chart = json.loads(self[f'[id="chart-{key}"] rule-chart'].get_attribute("data-chart"))
        return {point["label"]: point["value"] for point in chart["points"]}


class Answer:
    """The last that a workbench gives to an address."""

    def __init__(self, workbench, address=None, **request):
        workbench = Workbench(workbench) if isinstance(workbench, str) else workbench
        *self.earlier, self.whole = workbench.answers({"address": address or {}, **request})
        self.address, self.controls = self.whole["address"], self.whole["controls"]
        self.form, self.panel, self.notices = (self.whole["parts"][part] for part in ("form", "panel", "notices"))
        self.words = " ".join(html.unescape(re.sub("<[^>]*>", " ", self.notices + self.panel)).split())
        found = re.findall(r'id="chart-([^"]*)".*?data-chart="([^"]*)"', self.panel, re.S)
        self.charts = {key: json.loads(html.unescape(chart)) for key, chart in found}
        self.views = re.findall(r'id="view-(\w+)"', self.whole["parts"]["header"])
        self.errors = {
            name: html.unescape(error) for name, error in re.findall(r'id="field-([^"]*)-error">([^<]*)', self.form)
        }

    def figures(self, key):
        return {point["label"]: point["value"] for point in self.charts[key]["points"]}

    def shown(self, name):
        """A control's value, and its options if it has any."""
        tag = re.search(rf'<(input|select)[^>]* name="{re.escape(name)}"[^>]*>(.*?)</div>', self.form, re.S)
        if tag[1] == "input":
            return html.unescape(re.search(r' value="([^"]*)"', tag[0])[1]), None
        options = [
            (html.unescape(value), chosen) for value, chosen in re.findall(r'value="([^"]*)"( selected)?', tag[2])
        ]
        return next(value for value, chosen in options if chosen), [value for value, _ in options]
