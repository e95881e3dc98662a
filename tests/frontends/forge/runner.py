"""Runs the shell steps of a composite action as a runner would. Steps that use other actions are recorded."""

import os
import re
import subprocess

import yaml


class Runner:
    def __init__(self, action_folder, workspace, temp, python, environment, event_name, event):
        self.action = yaml.safe_load((action_folder / "action.yml").read_text())
        self.workspace = workspace
        self.outputs = temp / "outputs"
        self.environment = {
            **os.environ,
            **{name: value for name, value in environment.items() if name != "GITHUB_TOKEN"},
            "RUNNER_TEMP": str(temp),
            "GITHUB_ACTION_PATH": str(action_folder),
            "GITHUB_OUTPUT": str(self.outputs),
        }
        self.contexts = {
            "github": {"event_name": event_name, "event": event, "token": environment["GITHUB_TOKEN"]},
            "runner": {"temp": str(temp), "os": "Linux"},
            "steps": {"python": {"outputs": {"python-path": str(python)}}},
        }
        self.used, self.log, self.status = {}, "", 0

    def run(self, inputs, skip=()):
        defaults = {name: self.filled(spec["default"]) for name, spec in self.action["inputs"].items()}
        assert set(inputs) <= set(defaults)
        self.contexts["inputs"] = defaults | {name: self.filled(value) for name, value in inputs.items()}
        for step in self.action["runs"]["steps"]:
            condition = step.get("if", "True").removeprefix("${{").removesuffix("}}")
            if (self.status and "cancelled()" not in condition) or not self.value(condition):
                continue
            if "uses" in step:
                self.used[step["uses"].split("@")[0]] = {k: self.filled(v) for k, v in step["with"].items()}
            elif step["name"] not in skip:
                self.shell(step)
        return self

    def shell(self, step):
        assert "${{" not in step["run"], "an expression in a script would let its value run as code"
        self.outputs.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / self.filled(step.get("working-directory", ".")),
            env=self.environment | {name: self.filled(value) for name, value in step["env"].items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.log += done.stdout
        self.status = done.returncode
        outputs = dict(line.split("=", 1) for line in self.outputs.read_text().splitlines())
        self.contexts["steps"][step.get("id")] = {"outputs": outputs}

    def filled(self, text):
        def spelled(value):
            return str(value).lower() if isinstance(value, bool) else str(value)

        return re.sub(r"\$\{\{(.*?)\}\}", lambda found: spelled(self.value(found[1])), spelled(text))

    def value(self, expression):
        python = expression.replace("&&", "and").replace("||", "or").replace("!cancelled()", "True")
        return eval(re.sub(r"\b(?:github|runner|steps|inputs)\.[\w.-]+", self.looked_up, python).strip())

    def looked_up(self, found):
        value = self.contexts
        for key in found[0].split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return repr(value)
