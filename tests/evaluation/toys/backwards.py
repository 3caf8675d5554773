"""A toy transport: it answers a round of requests last first, and may stop early."""

from babaisai import Reply
from babaisai.evaluation.transports.transport import Transport
from babaisai.models import FatalError
from babaisai.runs.costs.meter import RequestMeter


class Backwards(Transport):
    name = "toy"

    def __init__(self, answer, most=None):
        self.answer, self.most, self.answered = answer, most, []

    def run(self, jobs, ledger, display):
        (job,) = jobs
        while requests := list(job.pending.requests()):
            for request in reversed(requests):
                if len(self.answered) == self.most:
                    return
                meter = RequestMeter(ledger, job.folder, request.place, request.messages)
                try:
                    assert meter.start()  # as no other is in flight
                except FatalError as error:
                    return job.stop(error)
                self.answered.append(request.id)
                reply = Reply(self.answer(request.messages))
                meter.answered(reply)
                job.folder.add_reply(request.place, reply, meter.payment(reply))
