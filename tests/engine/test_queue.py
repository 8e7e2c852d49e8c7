from cairn.contract import limits
from cairn.contract.caller import Caller
from cairn.memory.ledger import Job
from cairn.writer.queue import Waiting, WriteQueue


def waiting(kind, size=1):
    return Waiting(Job.of(Caller(), {"kind": kind}), size, print)


def test_single_writes_go_first_but_bulk_work_is_not_starved():
    queue = WriteQueue()
    for kind in ["batch"] * 3 + ["assert"] * (limits.GROUP_WRITES_MAX + 1):
        queue.offer(waiting(kind))
    groups = [(group[0].job.request["kind"], len(group)) for group in iter(queue.take, [])]
    assert groups == [("assert", limits.GROUP_WRITES_MAX), ("batch", 1), ("assert", 1), ("batch", 1), ("batch", 1)]


def test_the_queue_is_bounded_and_keeps_room_for_single_writes():
    queue = WriteQueue()
    taken = [sum(queue.offer(waiting(kind)) for _ in range(5000)) for kind in ("batch", "assert")]
    assert taken == [limits.QUEUE_WRITES_MAX // 2] * 2


def test_the_queue_is_bounded_in_bytes():
    queue = WriteQueue()
    assert [queue.offer(waiting("assert", limits.QUEUE_BYTES_MAX // 2)) for _ in range(3)] == [True, True, False]
    queue.take()
    assert queue.offer(waiting("assert", limits.QUEUE_BYTES_MAX))
