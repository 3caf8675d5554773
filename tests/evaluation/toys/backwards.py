"""A toy transport: it answers a round of requests last first, and may stop early."""

from babaisai import Reply
from babaisai.evaluation.transports.transport import Transport


class Backwards(Transport):
    name = "toy"

    def __init__(self, answer, most=None):
        self.answer, self.most, self.answered = answer, most, []

    def run(self, pending, deliver):
        while requests := list(pending()):
            for request in reversed(requests):
                if len(self.answered) == self.most:
                    return
                assert request.meter.start()  # as no other is on its way
                self.answered.append(request.id)
                reply = Reply(self.answer(request.messages))
                request.meter.answered(reply)
                deliver(request.id, reply)
