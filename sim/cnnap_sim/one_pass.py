"""Edits CXXRTL's output for a design that settles in one pass a cycle, which gains a third in speed."""

import re
import warnings

_EDGE = "= this->posedge_p_clk();"
_OTHER_CLOCK = re.compile(r"posedge_p_\w+clk\(")
_REGISTER_COMMIT = re.compile(r"if \((?!memory_)(\w+)\.commit\(observer\)\) changed = true;")
_OTHER_COMMIT = re.compile(r"\b(?!memory_)\w+\.commit\(")


def for_one_pass(source: str) -> str | None:
    """Each pass is then a rising edge, and nothing asks which registers changed. None if the source must stay.

    The edits are by pattern, and Yosys does not promise its wording. What is not recognised in full gets a warning,
    and is simulated the general way.
    """
    verdicts = re.findall(r"\bconverged\s*[&|]?=\s*([^;]*);", source)
    if verdicts[:1] == ["false"] or _OTHER_CLOCK.search(source):
        return None
    edited, registers = _REGISTER_COMMIT.subn(r"\1.curr = \1.next;", source)
    if verdicts != ["true"]:
        missing = "whether the design settles in one pass"
    elif source.count(_EDGE) != 1 or "negedge_p_clk" in source:
        missing = "the clock's edge"
    elif not registers or _OTHER_COMMIT.search(edited):
        missing = "how registers are committed"
    else:
        return edited.replace(_EDGE, "= true;")
    warnings.warn(
        f"cnnap cannot find {missing} in the C++ from this version of Yosys; the simulator will be right, but slower",
        RuntimeWarning,
        stacklevel=1,
    )
    return None
