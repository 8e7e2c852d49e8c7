"""Through merges, retractions and undos, a value is live at most once, within reach, and only with its session."""

import random

import pytest

from cairn.memory import maintenance
from tests.support.requests import told, values

NAMES = ("north", "south", "east", "west")


@pytest.mark.parametrize("seed", range(12))
def test_merged_facts_follow_their_sessions(engine, seed):
    chance, sessions, gone = random.Random(seed), [], set()
    for number in range(40):
        act, live = chance.choice(["tell"] * 4 + ["merge", "merge", "undo", "undo", "retract"]), engine.recall()
        if act == "tell":
            sessions.append(value := f"s-{number}-told")
            engine.tell(value, entity=chance.choice(NAMES), attribute=chance.choice("ab"), provenance=told(value))
        elif act == "merge":
            answer = engine.write("merge", **dict(zip(("from", "into"), chance.sample(NAMES, 2), strict=True)))
            sessions += [answer["session"]] if answer["kind"] == "merged" else []
        elif act == "undo" and sessions:
            gone.add(session := chance.choice(sessions))
            assert engine.write("undo", session=session)["kind"] == "undone"
        elif live["beliefs"]:
            fact = chance.choice(live["beliefs"])["current"]
            gone.add(fact["value"]["text"])
            assert engine.write("retract", factId=fact["id"])["kind"] == "retracted"
        held = values(engine.recall())
        assert len(held) == len(set(held) - gone), number
        reached = {value for name in NAMES for value in values(engine.recall("entity", entity=name))}
        assert reached == set(held), number
    assert maintenance.verify(engine.paths.main).findings == []
