"""The retrieval benchmark reads the sets' official formats, and counts a miss as a miss."""

import json
import subprocess
import sys
from pathlib import Path

TURNS = ["My greyhound is called Biscuit.", "I took up the cello.", "We moved to Porto."]
LOCOMO = {
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ana", "dia_id": "D1:1", "text": TURNS[0]}],
        "session_2_date_time": "9:00 am on 1 June, 2023",
        "session_2": [{"speaker": "Bo", "dia_id": "D2:1", "text": TURNS[1], "blip_caption": "a photo of a bow"}],
    },
    "qa": [
        {"question": "What is the greyhound called?", "evidence": ["D1:1; D2:1"], "category": 1},
        {"question": "Which instrument?", "evidence": ["D2:1"], "category": 4},
        {"question": "Who has a cello?", "evidence": [], "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question": "Where did we move to?",
    "answer_session_ids": ["answer_2"],
    "haystack_session_ids": ["other_0", "other_1", "answer_2"],
    "haystack_sessions": [[{"role": "user", "content": text}, {"role": "assistant", "content": ""}] for text in TURNS],
}


def test_the_figures_come_from_the_hits(machine):
    (machine.work / "locomo10.json").write_text(json.dumps([LOCOMO]))
    (machine.work / "longmemeval_s.json").write_text(json.dumps([LONGMEMEVAL]))
    command = [sys.executable, "-m", "bench.retrieval", machine.work, "--sets", "locomo", "longmemeval"]
    root = Path(__file__).parent.parent
    printed = subprocess.check_output([*command, "--modes", "keyword"], cwd=root, env=machine.env, text=True)
    assert [" ".join(line.split()) for line in printed.splitlines()[1:]] == [
        "locomo: 2 questions, 0 notes refused; any@10 / all@10",
        "plain BM25 50.0 / 0.0",
        "keyword 50.0 / 0.0",
        "longmemeval: 1 questions, 3 notes refused; any@5 / all@5",
        "plain BM25 100.0 / 100.0",
        "keyword 100.0 / 100.0",
    ]
