"""Hand the runs of a command to their transports, and tell what is left undone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from babaisai.errors import UserError
from babaisai.evaluation.entrants import OpenRun
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.pending import Pending
from babaisai.evaluation.progress import Display, Line
from babaisai.evaluation.transports.batch.rounds import Batch
from babaisai.evaluation.transports.files import Export, Import, RepliesFile
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.models import FatalError
from babaisai.models.prices import dollars
from babaisai.runs.costs.ledger import BudgetSpentError
from babaisai.runs.format import FILES

Step = Sequence[tuple[OpenRun, Transport]]  # with transports of one kind


class Asking:
    def __init__(self, experiment: Experiment, runs: list[OpenRun], display: Display) -> None:
        self._experiment, self._runs, self._display = experiment, runs, display
        self._pending: dict[OpenRun, Pending] = {}  # as its latest step left it
        self._errors: dict[OpenRun, FatalError] = {}

    @property
    def unfinished(self) -> list[str]:
        return [run.name for run in self._runs if self._pending[run].missing]

    def directly(self) -> None:
        """What earlier batches hold is collected first, so that it is not bought again."""
        self._ask(
            [
                (run, Batch(provider, run.settings, only_collects=True))
                for run in self._runs
                if (provider := run.transport.provider) and not run.settings.batch
                if run.folder.contents.uncollected()
            ]
        )
        kinds = dict.fromkeys(type(run.transport) for run in self._runs)
        # People may take hours, and a batch a day.
        for kind in sorted(kinds, key=lambda kind: (kind is Batch, kind.is_served)):
            self._ask([(run, run.transport) for run in self._runs if type(run.transport) is kind])
        if errors := self._fatal_errors():
            raise errors[-1]
        self._tell_of_budget()

    def by_files(self) -> None:
        experiment = self._experiment
        asked = [(run, run.transport.provider) for run in self._runs if run.transport.provider]
        if not asked:
            raise UserError("Name the model that the requests are for, as --model openai/NAME.")
        target = self._export_target()
        source = experiment.import_replies and RepliesFile(experiment.import_replies, asked[0][1])
        self._ask([(run, run.transport) for run in self._runs if run.transport.free])
        if source:
            self._ask([(run, Import(run.name, source, run.folder)) for run, _ in asked])
            missing = sum(self._pending[run].missing for run, _ in asked)
            self._display.say(source.account(missing))
        if target:
            if experiment.max_cost is not None:
                self._display.say("--max-cost cannot hold for requests that you run yourself.")
            self._ask([(run, Export(provider, target)) for run, provider in asked])
        if source and (faults := source.faults()):
            raise UserError(f"{source.path}: {faults} All other replies are stored.")

    def _export_target(self) -> Path | None:
        experiment = self._experiment
        if not experiment.export_requests:
            return None
        path = Path(experiment.export_requests).expanduser()
        inputs = filter(None, (experiment.import_replies, experiment.experiment))
        is_input = path.resolve() in (Path(each).expanduser().resolve() for each in inputs)
        is_record = path.name in ("run.json", *FILES.values())
        if is_input or (is_record and (path.parent / "run.json").exists()):
            raise UserError(f"Exporting would overwrite {path}. Give another file.")
        for run in self._runs:
            if run.folder.contents.uncollected():
                raise UserError(
                    f"{run.name} has requests in a batch. Collect them first, with --batch."
                )
        return path

    def _ask(self, step: Step) -> None:
        experiment, display, jobs = self._experiment, self._display, []
        for run, transport in step:
            if run in self._errors:
                continue
            trials = run.experiment.task.trials
            line = Line(display, run.name, trials)
            pending = Pending(
                run.experiment, run.folder, line, transport.concurrency, run.budget, transport.order
            )
            line.done = trials - pending.missing
            if line.done and run not in self._pending:
                display.remark(
                    f"{run.name}: {line.done:,} of {trials:,} trials are stored already."
                )
            self._pending[run] = pending
            if run.budget:
                run.budget.begun = line.done
            if pending.missing or experiment.by_files or transport.is_served:
                stopped = partial(self._stopped, run)
                job = Job(transport, pending.requests, pending.deliver, line, run.budget, stopped)
                jobs.append((job, pending))
        if not jobs:
            return
        with display.following([job.line for job, _ in jobs]):
            jobs[0][0].transport.run_together([job for job, _ in jobs])
            for _, pending in jobs:
                pending.follow_replies()
        for job, pending in jobs:
            self._tell_of_failures(job.line, pending.failures)

    def _stopped(self, run: OpenRun, error: FatalError) -> None:
        """An error of one model stops no other. Only when it has stopped all is it raised."""
        is_new = str(error) not in map(str, self._errors.values())
        self._errors[run] = error
        if is_new and not isinstance(error, BudgetSpentError) and not self._fatal_errors():
            self._display.say(f"Error: {error}")

    def _fatal_errors(self) -> list[FatalError]:
        errors = [e for e in self._errors.values() if not isinstance(e, BudgetSpentError)]
        return errors if len(errors) == len(self._runs) else []

    def _tell_of_budget(self) -> None:
        stopped = [r for r in self._runs if isinstance(self._errors.get(r), BudgetSpentError)]
        if not (stopped and (budget := stopped[0].budget)):
            return
        lost = sum(b.folder.tariff.of_attempts(b.folder.contents.lost) for b in budget.sharing)
        of_which = f" (up to {dollars(lost)} of it for failed attempts)" if lost else ""
        name = stopped[0].name if len(stopped) == 1 else f"{len(stopped)} runs"
        self._display.say(
            f"{name}: stopped at {dollars(budget.spent_in_all)}{of_which}, as the next request "
            "might pass --max-cost. Every reply so far is stored. Run the same command again with "
            "a higher --max-cost to go on."
        )

    def _tell_of_failures(self, line: Line, failures: list[str]) -> None:
        if not failures:
            return
        advice = "Run the same command again to retry them."
        if self._experiment.by_files:
            advice = "The next export asks for them again."
        if line.has_crashed:
            advice = "Mend the model's code first: its traceback is above."
        self._display.say(
            f"{line.name}: {len(failures):,} of its trials failed, the last with: "
            f"{failures[-1].rstrip('.')}. {advice}"
        )
