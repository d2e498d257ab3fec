"""Reads which packages a bot lists. Only names and versions are taken, never where or how to get them."""

import os
import re
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from sevenup_cli.bots.languages import PACKAGE_JSON, read_package_json, text_inside
from sevenup_cli.errors import InputError
from sevenup_cli.util.text import quote

REQUIREMENTS = "requirements.txt"
MOST_PACKAGES = 500
ONLY_FROM_THE_REGISTRY = "Only packages from the registry are fetched, by name and version"
_MOST_INCLUDED_FILES = 20
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(.+)")
_NPM_NAME = r"(?:@[A-Za-z0-9][\w.-]{0,100}/)?[A-Za-z0-9][\w.-]{0,200}"
# npm would read a range that begins with a dot as a folder, and one that ends like an archive as a file.
_NPM_RANGE = r"(?!\.)(?!.*\.(?i:tgz|tar|gz)\s*$)[\w.+*^~<>=| -]{0,200}"


def python_requirements(folder: Path) -> list[Requirement]:
    """Return what the folder's requirements.txt lists, with the files that it includes. Raises `InputError`."""
    if not os.path.lexists(folder / REQUIREMENTS):
        return []
    requirements = []
    files = [folder / REQUIREMENTS]
    for file in files:  # The list grows as files are included.
        for line in text_inside(file, folder).replace("\\\n", "").splitlines():
            line = re.sub(r"(^|\s)#.*", "", line).strip()
            if included := _INCLUDE.fullmatch(line):
                files.append(file.parent / included[1])
            elif line.startswith(("-e", "--editable")) or (line and not line.startswith("-")):
                without_options = re.split(r"\s--", line)[0]
                requirements.append(_requirement(without_options, file.name))
        if len(files) > _MOST_INCLUDED_FILES or len(requirements) > MOST_PACKAGES:
            raise InputError(f"{REQUIREMENTS} lists too much, or includes itself. List only what the bot needs.")
    # The referee provides sevenup itself, and a package of that name in a registry would be a stranger's.
    return [requirement for requirement in requirements if canonicalize_name(requirement.name) != "sevenup"]


def is_from_registry(requirement: Requirement) -> bool:
    """Whether a requirement names only a package and its versions.

    `===` is refused because any text may follow it, which pip could take for a path.
    """
    return not requirement.url and all(clause.operator != "===" for clause in requirement.specifier)


def node_dependencies(folder: Path, for_building: bool) -> dict[str, dict[str, str]]:
    """Return the sections of the folder's package.json that list something, each with its ranges by name.

    `devDependencies` are wanted only `for_building`. Raises `InputError` if the file cannot be understood.
    """
    sections = ["dependencies", "optionalDependencies"]
    if for_building:
        sections.append("devDependencies")
    package = read_package_json(folder)
    listed = {section: package[section] for section in sections if package.get(section)}
    for section, ranges in listed.items():
        if not isinstance(ranges, dict) or not all(isinstance(wanted, str) for wanted in ranges.values()):
            raise InputError(f'{PACKAGE_JSON}: write {section} like {{"lodash": "^4.17.21"}}.')
        if len(ranges) > MOST_PACKAGES:
            raise InputError(f"{PACKAGE_JSON} lists over {MOST_PACKAGES} packages. List only what the bot needs.")
    return listed


def is_npm_registry_package(name: str, wanted: str) -> bool:
    """Whether an entry names a version, a range or a tag, perhaps of another package as in `npm:other@^1`."""
    alias = rf"npm:{_NPM_NAME}(?:@{_NPM_RANGE})?"
    return bool(re.fullmatch(_NPM_NAME, name, re.ASCII) and re.fullmatch(f"{_NPM_RANGE}|{alias}", wanted, re.ASCII))


def _requirement(line: str, file_name: str) -> Requirement:
    try:
        requirement = Requirement(line[:1000])
        if is_from_registry(requirement):
            return requirement
    except (InvalidRequirement, RecursionError):
        pass
    raise InputError(f"{file_name} lists {quote(line)}. {ONLY_FROM_THE_REGISTRY}, as in 'numpy==2.1.0'.")
