"""Writing packages as Python values, and running them."""

import yaml


def task(name, kind, **keys):
    return {"name": name, "type": kind, **keys}


def say(name, message=None, **keys):
    return task(name, "log", message=message or name, code=7, **keys)


def fail(name, **keys):
    return task(name, "script", command="exit 3", **keys)


def write(tapline, *tasks, file="job.yaml", **keys):
    text = yaml.safe_dump({**keys, "tasks": list(tasks)}, sort_keys=False)
    (tapline.folder / file).write_text(text)


def run(tapline, *tasks, options=(), status=0, env=None, **keys):
    write(tapline, *tasks, **keys)
    return tapline("run", "job.yaml", *options, status=status, env=env).stderr


def said(tapline):
    return [event["message"] for event in tapline.json("log", "last") if event["message_code"] == 7]
