"""A result inside the VSL tuple that requests it."""

from dicebridge import vsl


def new_tuple(value: float, unit: str) -> str:
    return f"(value={value:.6g},unit={unit},statQ=mean,source=calc)"


def with_result(request: str, value: float, unit: str) -> str:
    """`request` with its value and unit set, and the rest of it spelt as before."""
    entries = _entries(request)
    if (slot := entries.get("value")) and "expr" not in entries and not isinstance(slot.value, vsl.Number):
        # The result's variable stands where the value goes, so it moves to `expr`.
        before = request[: slot.start].rstrip().removesuffix("=").rstrip()
        request = f"{before[:-5] if before.lower().endswith('value') else before}expr={request[slot.start :]}"
    return _with_item(_with_item(request, "value", f"{value:.6g}", after="expr"), "unit", unit, after="value")


def _with_item(text: str, key: str, value: str, after: str) -> str:
    entries = _entries(text)
    if entry := entries.get(key):
        return (
            text if entry.text.strip("'\"") == value else f"{text[: entry.start]}{value}{text[entry.end :]}"
        )
    end = (entries.get(after) or list(entries.values())[-1]).end
    return f"{text[:end]},{key}={value}{text[end:]}"


def _entries(text: str) -> dict[str, vsl.Entry]:
    request = vsl.parse(text)
    assert isinstance(request, vsl.Tuple), "only a tuple can say source=calc"
    return dict(request.entries)
