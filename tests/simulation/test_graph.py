"""Whatever happens to the stated relations, the derived ones are exactly what the rules imply."""

import random

import pytest

from tests.support.graph import Graph

SERVICES, CONTAINERS, HOSTS = ("billing", "shop"), ("web-1", "web-2"), ("atlas", "boreas")
SENTENCES = [
    *(f"{service} DEPLOYED_TO {container}" for service in SERVICES for container in CONTAINERS),
    *(f"{container} HOSTED_ON {host}" for container in CONTAINERS for host in HOSTS),
    *(f"{service} OPERATED_FOR acme" for service in SERVICES),
]


def pairs(graph, kind):
    return {
        (node, each["name"]): each["path"][0]["id"]
        for node in (*SERVICES, *CONTAINERS, *HOSTS)
        for each in graph.related(node, types=[kind], direction="out")["neighbours"]
    }


@pytest.mark.parametrize("seed", range(12))
def test_derived_relations_follow_the_stated_ones(engine, seed):
    graph, chance = Graph(engine), random.Random(seed)
    for _ in range(40):
        session, act = chance.choice("abcd"), chance.choice(["link"] * 5 + ["unlink", "retract", "end", "undo"])
        stated = [*pairs(graph, "DEPLOYED_TO").values(), *pairs(graph, "HOSTED_ON").values()]
        if act in ("link", "unlink"):
            graph.link(chance.choice(SENTENCES), act, session=session)
        elif act == "undo":
            engine.write("undo", session=session, context={"session": chance.choice("abcd")})
        elif stated:
            engine.write(act, factId=chance.choice(stated), session=session)
        hosted, served = pairs(graph, "HOSTED_ON"), pairs(graph, "OPERATED_FOR")
        runs = {(service, host) for service, one in pairs(graph, "DEPLOYED_TO") for two, host in hosted if one == two}
        assert set(pairs(graph, "RUNS_ON")) == runs
        assert set(pairs(graph, "HOST_SERVES_CLIENT")) == {
            (host, "acme") for one, host in runs if (one, "acme") in served
        }
