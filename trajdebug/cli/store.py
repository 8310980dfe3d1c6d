"""``trajdebug store``: look after the store."""

import argparse
from pathlib import Path

from trajdebug.cli.filters import add_filter_options, chosen_filter, tag_name
from trajdebug.cli.output import complain, show
from trajdebug.ingest import TrajdebugError
from trajdebug.store import RunFilter, Store
from trajdebug.text import count


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, (purpose, act) in _ACTIONS.items():
        action = actions.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        action.set_defaults(act=act, usage_error=action.error)
        if name in ("backup", "restore"):
            action.add_argument("file", type=Path, metavar="FILE")
        if name in ("tag", "untag"):
            action.add_argument("name", type=tag_name, metavar="TAG")
        if name in ("tag", "untag", "delete"):
            action.add_argument("ids", nargs="*", metavar="ID", help="runs, as `trajdebug runs` lists them")
            add_filter_options(action)


def run(args: argparse.Namespace) -> int:
    status: int | None = args.act(args, Store())
    return status or 0


def _check(args: argparse.Namespace, store: Store) -> None:
    if not store.path.exists():
        show(f"{store.path}: nothing is stored yet.")
        return
    store.check()
    show(f"{store.path}: sound; {_size(store)}, {store.path.stat().st_size / 1e6:,.1f} MB.")


def _backup(args: argparse.Namespace, store: Store) -> None:
    store.back_up(args.file)
    show(f"Backed up the store to {args.file}.")


def _restore(args: argparse.Namespace, store: Store) -> None:
    former = store.restore(args.file)
    show(f"Restored {_size(store)} from {args.file}.")
    if former:
        show(f"What the store held before is in {former}. Remove that file once you no longer need it.")


def _reread(args: argparse.Namespace, store: Store) -> int:
    from trajdebug.batch.rereading import OUTDATED, reread
    from trajdebug.batch.workers import core_count

    done = reread(store, jobs=core_count())
    for error in done.errors:
        complain(error)
    show(f"Read and diagnosed {count(len(done.runs), 'run')} again.")
    if done.outdated:
        show(
            f"Kept {count(len(done.outdated), 'earlier reading')} that today's parsers would not give. "
            f"To remove: trajdebug store delete --tag {OUTDATED}"
        )
    return 1 if done.errors else 0


def _tag(args: argparse.Namespace, store: Store) -> None:
    store.tag(run_ids := _chosen_runs(args, store), [args.name])
    show(f"Tagged {count(len(run_ids), 'run')}.")


def _untag(args: argparse.Namespace, store: Store) -> None:
    store.untag(run_ids := _chosen_runs(args, store), [args.name])
    show(f"Untagged {count(len(run_ids), 'run')}.")


def _delete(args: argparse.Namespace, store: Store) -> None:
    show(f"Deleted {count(store.delete(*_chosen_runs(args, store)), 'run')}.")


def _chosen_runs(args: argparse.Namespace, store: Store) -> list[str]:
    where = chosen_filter(args, ids=args.ids or None)
    if where.takes_all:
        args.usage_error("give the ids of runs, or choose them with --tag, --search or --outcome")
    if missing := set(args.ids) - set(store.run_ids(RunFilter(ids=args.ids))):
        raise TrajdebugError(f"{', '.join(sorted(missing))}: no such run is stored. Nothing was changed")
    return store.run_ids(where)


def _size(store: Store) -> str:
    return count(len(store.run_ids()), "run")


_ACTIONS = {
    "check": ("say where the store is, and test every page of it", _check),
    "backup": ("copy the store to a new file, even while it is in use", _backup),
    "restore": ("replace the store by a back-up, and keep what it held in a file", _restore),
    "reread": ("read the kept logs again with this release's parsers and rules", _reread),
    "tag": ("give runs a tag", _tag),
    "untag": ("take a tag from runs", _untag),
    "delete": ("remove runs and every copy of their text", _delete),
}
