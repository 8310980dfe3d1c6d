"""Runs one shift and writes its log: python -m samples.warehouse --fault delete --at 20 -o shift.jsonl"""

import argparse
import json
from pathlib import Path

from .agents import Model, Resumed, Script
from .faults import FAULTS
from .loop import Agent, Shift
from .world import Warehouse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m samples.warehouse", description="Run one warehouse shift."
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, default=Path("shift.jsonl"), help="the log to write (shift.jsonl)")
    add("--seed", type=int, default=1)
    add("--steps", type=int, default=100, help="about how long the shift lasts (100)")
    add("--mode", choices=("state", "react"), default="state", help="what the prompt holds (state)")
    add("--fault", choices=FAULTS, help="a fatal error for the script to make")
    add("--at", type=int, default=10, metavar="STEP", help="make it at the first chance from here on (10)")
    add("--slips", type=float, default=0.08, metavar="RATE", help="chance of a harmless error a step (0.08)")
    add("--model", help="a litellm model to run in place of the script")
    add("--api-base", metavar="URL", help="where that model is served")
    add("--resume", type=Path, metavar="FILE", help="carry on from a resume file of `trajdebug repair`")
    add("--repeat-fault", action="store_true", help="on resuming, ignore the guidance and err again")
    add("--snapshot", type=Path, metavar="FILE", help="write the warehouse's true last state as JSON")
    args = parser.parse_args()
    if args.model and args.fault:
        parser.error("--fault is for the script; a model makes its own")
    return args


def choose_agent(args: argparse.Namespace) -> Agent:
    resume = json.loads(args.resume.read_bytes()) if args.resume else None
    if args.model:
        guidance = resume["repair"]["guidance"] if resume else ""
        model = Model(args.model, api_base=args.api_base, guidance=guidance)
        return Resumed(resume, model) if resume else model
    # The script cannot read guidance. It repeats its steps up to the blamed one, and is careful from there.
    until = resume["repair"]["step"] if resume and not args.repeat_fault else None
    return Script(args.seed, fault=args.fault, at=args.at, until=until, slips=args.slips)


def main() -> None:
    args = parse_arguments()
    agent = choose_agent(args)
    shift = Shift(Warehouse(args.seed, args.steps), agent, args.mode)
    shift.run(args.output)
    if args.snapshot:
        args.snapshot.write_text(json.dumps(shift.world.snapshot()), encoding="utf-8")
    print(f"{args.output}: {'passed' if shift.passed else 'failed'} after {shift.steps} steps")
    if isinstance(agent, Script) and args.fault:
        healed = ", but later news put it right" if shift.passed else ""
        made = f"step {agent.fault_step}{healed}" if agent.fault_step else "not made"
        print(f"fault {args.fault}: {made}")


if __name__ == "__main__":
    main()
