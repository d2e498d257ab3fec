"""Notes in a run's plan what `import` knows of its entries, so that feedback and marks need only the run."""

from pathlib import Path

from msgspec.structs import replace

from sevenup_cli.config.settings import Config
from sevenup_cli.plan.model import Plan, PlannedBot
from sevenup_cli.submissions.entrants import Entrant, Ledger
from sevenup_cli.util.files import LEDGER_FOLDER


def with_import_records(plan: Plan, stored: Plan, config: Config) -> Plan:
    """Return the next plan with each imported bot's person, submission and twins. `stored` is the plan before it."""
    bots = dict(plan.bots)
    for name in bots.keys() & stored.bots.keys():
        before = stored.bots[name]
        bots[name] = replace(bots[name], submissions=before.submissions, identical_to=before.identical_to)

    listed = [(bot.name, bot.folder) for bot in config.external_bots if bot.owns_folder]
    listed += [(bot.name, bot.folder) for bot in config.broken if bot.folder]
    homes: dict[Path, dict[str, str]] = {}
    for name, folder in listed:
        if name in bots and (folder.parent / LEDGER_FOLDER).is_dir():
            homes.setdefault(folder.parent, {})[name] = folder.name
    for home, folders in homes.items():
        ledger = Ledger(home)
        twins = ledger.identical_submissions()
        for name, folder_name in folders.items():
            if folder_name in ledger.entrants and folder_name not in ledger.unrecorded:
                bots[name] = _with_record(bots[name], ledger.entrants[folder_name], twins.get(folder_name, {}), plan)
    return replace(plan, bots=bots)


def _with_record(bot: PlannedBot, entrant: Entrant, twins: dict[str, int], plan: Plan) -> PlannedBot:
    bot = replace(bot, entrant=bot.entrant or entrant.label, person=entrant.person, platform_id=entrant.platform_id)
    version = len(bot.versions)
    if plan.has_cut or (version and bot.status != "playing"):  # The entry may hold other files than those that play.
        return bot
    identical_to = {number: others for number, others in bot.identical_to.items() if number not in (0, version)}
    if twins:
        identical_to[version] = twins
    submissions = dict(bot.submissions)
    if version and entrant.number_in_folder:
        submissions.setdefault(version, f"{entrant.first_name}/{entrant.number_in_folder}")
    return replace(bot, submissions=submissions, identical_to=identical_to)
