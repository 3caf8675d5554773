"""Runs that release 0.1.0 began, and whose further requests would not be like its own."""

from babaisai.evaluation.pending import Pending
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.transport import Job
from babaisai.models import FatalError
from babaisai.models.messages import Attempt
from babaisai.models.providers.anthropic import Anthropic


def was_asked_wrongly(job: Job) -> bool:
    return _is_old(job) and isinstance(job.provider, Anthropic) and job.provider.is_adaptive


def check_asked_alike(job: Job, display: Display) -> None:
    """Stop a run whose requests were wrong, and tell of one that is now asked better."""
    provider, contents = job.provider, job.folder.contents
    if not (provider and _is_old(job) and Pending(job.folder, job.progress).missing):
        return
    replies = [stored.start for stored in contents.replies]
    has_reasoned = any(it.reasoning or (it.usage and it.usage.reasoning) for it in replies)
    begun = f"{job.name} was begun by release 0.1.0, which"
    if was_asked_wrongly(job):
        job.stop(
            FatalError(
                f"{begun} did not let this model think, whatever its --reasoning-effort. So the "
                "run cannot be extended. Give another --out for a new one."
            )
        )
        return
    if job.task.mode.interactive and has_reasoned:
        change = "did not hand its reasoning back between turns"
    elif provider.max_tokens(Attempt(())) and not job.settings.longest_reply:
        change = "cut its replies at 65,536 tokens"
    else:
        return
    display.say(f"{begun} {change}. Its trials stand. To have all asked alike, give a new --out.")


def _is_old(job: Job) -> bool:
    return job.folder.record.versions.get("babaisai", "").startswith("0.1.")
