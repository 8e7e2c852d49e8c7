"""What losing the machine costs, with Litestream and an S3 server under Compose: python -m bench.recovery"""

import argparse
import os
import random
import time
from contextlib import closing

from tests.containers.recovery import Load, TeamStack
from tests.support.machine import until
from tests.support.requests import asserting


def drill(stack, round_number, clients, seconds):
    secret = stack.operate({"kind": "create-token", "owner": "bench", "rights": "write"})["secret"]
    until(stack.is_replicated, what="the replica", pause=0.5)
    with Load(stack, secret, clients, entity=f"load:{round_number}").running() as load:
        # At any point of Litestream's one-second cycle.
        time.sleep(seconds + random.random())
        stack.kill_host()
    stack.destroy_volume()

    began = time.monotonic()
    stack.boot()
    stack.wait_until_serving()
    assert stack.call(secret, asserting(entity="recovered"))["kind"] == "asserted"
    recovery = time.monotonic() - began

    lost = [answer.at for answer in load.replay().values()]
    window = max(answer.at for answer in load.answers.values()) - min(lost) if lost else 0
    print(f"| {len(load.answers):,} | {len(lost):,} | {window:.1f} s | {recovery:.1f} s | {os.getloadavg()[0]:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=10, help="of load before each loss")
    options = parser.parse_args()
    with closing(TeamStack()) as stack:
        stack.start()
        print("| Writes answered | Lost | Window of loss | Time to recover | Load average |\n|--:|--:|--:|--:|--:|")
        for number in range(options.rounds):
            drill(stack, number, options.clients, options.seconds)


if __name__ == "__main__":
    main()
