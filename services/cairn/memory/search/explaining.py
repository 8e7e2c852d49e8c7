"""Why a hit has its score, from what the ranking noted as it went."""

from cairn.contract.reading import PartName, ScorePart
from cairn.memory.search.catalog import Floats

# Less than this is rounding.
_POINTS_MIN = 0.002
_ADDED: tuple[PartName, ...] = ("date", "author", "identifier")
_FACTORS: tuple[PartName, ...] = ("project", "tier", "markedWrong", "standing")


class Trace:
    """Arrays by item: for a part that adds, the scores after it; for one that multiplies, its factor."""

    def __init__(self) -> None:
        self._noted: dict[str, Floats] = {}

    def note(self, **arrays: Floats) -> None:
        self._noted |= {name: array.copy() for name, array in arrays.items()}

    def parts(self, item: int, score: float, *, in_thread: bool) -> list[ScorePart]:
        at = {name: float(array[item]) for name, array in self._noted.items()}
        words, own, total = at["words"], at["own"], at["neighbours"]
        thread, around = at["matched"] - own, total - at["matched"]
        points: dict[PartName, float] = {"keywords": words, "meaning": own - words}
        if in_thread:
            points |= {"thread": thread, "neighbours": around}
        else:
            # It is its own thread and stands in for its neighbours, so both are its own words and meaning again.
            points["keywords"] += at["thread_words"] + around * words / own if own > words else total - words
            points["meaning"] = total - points["keywords"]
        for name in _ADDED:
            points[name], total = at[name] - total, at[name]
        parts: list[ScorePart] = [{"name": name, "points": added} for name, added in points.items()]
        if not at["ranked"]:
            # Only the graph found it.
            parts, total = [], 0
        for name in _FACTORS:
            parts.append({"name": name, "points": total * (at[name] - 1), "factor": round(at[name], 3)})
            total *= at[name]
        parts.append({"name": "graph", "points": at["graph"] - at["ranked"]})
        parts.append({"name": "rerank", "points": score - at["graph"]})
        return worth_telling(parts)


def worth_telling(parts: list[ScorePart]) -> list[ScorePart]:
    return [{**part, "points": round(part["points"], 3)} for part in parts if abs(part["points"]) >= _POINTS_MIN]
