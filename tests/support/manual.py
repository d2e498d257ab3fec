"""Reads the manual's examples and schemas."""

import json
import re
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from support.command import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
SCHEMAS = {file.name.partition(".")[0]: json.loads(file.read_text()) for file in (DOCS / "schemas").iterdir()}


def text_of(page):
    """A page is given by its path, or by its file's name alone."""
    return (page if isinstance(page, Path) else next(DOCS.rglob(page))).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def validator(name, part=""):
    files = [(f"{key}.schema.json", Resource.from_contents(schema)) for key, schema in SCHEMAS.items()]
    return Draft202012Validator({"$ref": f"{name}.schema.json#{part}"}, registry=Registry().with_resources(files))
