"""VS Code's window, worked as a user would work it."""

import re
from contextlib import suppress

from playwright.sync_api import Error, expect


class Workbench:
    def __init__(self, page):
        self.page = page
        self.status = page.locator(".statusbar")
        self.editor = page.locator(".editor-instance > .monaco-editor").first
        self.text = self.editor.locator(".view-lines").first
        self.problems = page.locator(".markers-panel")
        self.problems_filter = page.locator(".part.panel .viewpane-filter input")
        self.tree = page.get_by_role("tree", name="Blast Radius")
        self.report = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def pick(self, label):
        """From the list that is open at the top of the window."""
        name = self.page.locator(".quick-input-list .label-name")
        name.filter(has_text=re.compile(f"{re.escape(label)}$")).first.click()

    def command(self, title):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{title}")
        self.pick(title)

    def open(self, name):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(name)
        self.pick(name)
        self.expect_active(name)

    def expect_active(self, name):
        expect(self.page.locator(".tab.active")).to_contain_text(name)

    def trust(self):
        self.status.get_by_text("Restricted Mode").click()
        self.page.get_by_role("button", name="Trust", exact=True).click()
        expect(self.status).not_to_contain_text("Restricted Mode")
        # With the mouse: keys can get lost while the dialog is open.
        close = self.page.get_by_role("button", name="Close Modal Editor")
        close.click()
        expect(close).to_have_count(0)

    def show_tree(self):
        self.page.locator(".pane-header", has_text="Blast Radius").wait_for()
        self.page.locator(".pane-header").first.click()  # folds the files, to make room
        self.command("Focus on Blast Radius View")

    def row(self, start):
        """The first row of the tree whose label and detail begin so."""
        name = re.compile("^" + re.escape(start).replace("/", "."))  # a slash would end Playwright's pattern
        return self.tree.get_by_role("treeitem", name=name).first

    def retype(self, line, column, new):
        """Replaces the word at this place."""
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f":{line}:{column}")
        self.page.keyboard.press("Enter")
        expect(self.status).to_contain_text(f"Ln {line}, Col {column}")
        self.page.keyboard.press("Control+d")
        self.page.keyboard.type(new)

    def problem(self, message):
        return self.problems.locator(".monaco-list-row", has_text=message).first

    def fix(self, message, title):
        """Goes to a problem and takes one of its quick fixes."""
        self.problems_filter.fill(message)
        self.problem(message).dblclick()
        expect(self.editor).to_have_class(re.compile(r"\bfocused\b"))
        self.editor.locator(".lightBulbWidget, .glyph-margin-widgets [class*=lightbulb]").first.wait_for()
        action = self.page.locator(".action-widget .monaco-list-row", has_text=title)
        # VS Code drops its question for fixes when marks arrive, as they do for a file just opened.
        for _ in range(3):
            self.page.keyboard.press("Control+.")
            with suppress(Error):
                action.wait_for(timeout=10_000)
                break
        expect(action).to_have_class(re.compile(r"\bfocused\b"))
        self.page.keyboard.press("Enter")
