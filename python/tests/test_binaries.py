import json

import pytest

from rotor import RotorAPI, RotorError


@pytest.fixture
def api(binaries):
    return RotorAPI(binaries[0])


def signed(word):
    return word - (word >> 63 << 64)


def test_the_default_bound_holds_unless_a_question_has_its_own(binaries):
    with RotorAPI(str(binaries[0]), default_bound=2) as api:
        add2 = api.binary.function("add2")
        assert add2.end - add2.start == 8
        result = api.can_reach(function="add2", target_pc=add2.start + 4)
        assert (result.verdict, result.bound, result.step) == ("reachable", 2, 1)
        assert "functions.c:2" in result.trace.to_markdown()
        assert api.can_reach("add2", add2.start + 4, bound=0).verdict == "unreachable"
        result = api.can_reach("add2", api.binary.function("sign").start, unbounded=True)
        assert (result.verdict, result.bound, result.trace) == ("proved", None, None)


def test_a_loop_is_proved_with_its_invariant(api):
    result = api.verify("counted", ensures="result == rounds")
    assert result.verdict == "proved"
    assert "rounds" in result.invariant


def test_cegar_gives_final_answers(api):
    add2 = api.binary.function("add2")
    assert api.cegar_reach("add2", add2.end - 4).verdict == "reachable"
    assert api.cegar_reach(add2.start, "sign").verdict == "proved"


def test_registers_are_compared_at_return(api):
    assert api.verify("sign", 10, "sgte", -1).verdict == "proved"
    result = api.verify(function="sign", register="a0", comparison="sgte", rhs=0)
    assert result.verdict == "reachable"
    assert signed(result.initial_regs[10]) == int(result.inputs["x"]) < 0
    assert result.initial_regs["a0"] == result.initial_regs["x10"] == result.initial_regs[10]
    assert api.verify("sign", 10, "sgte", 0, assume="x >= 0").verdict == "proved"


def test_a_found_input_gives_the_result(api):
    result = api.find_input("add2", 10, "eq", 42, assume=["a == 50"])
    assert result.inputs == {"a": "50", "b": "-8"}
    assert json.loads(result.trace.to_sarif())["version"] == "2.1.0"
    assert json.loads(result.trace.to_json())["step"] == result.step
    assert api.find_input("sign", such_that="result == 2").verdict == "proved"


def test_equivalence(api, binaries):
    assert api.are_equivalent(binaries[1], "sign").verdict == "proved"
    x = int(api.are_equivalent(other_binary_path=binaries[1], function="halve").inputs["x"])
    assert x < 0 and x % 2 == 1
    assert api.are_equivalent(binaries[1], "halve", assume="x >= 0").verdict == "proved"
    assert api.are_equivalent(binaries[1], "sign", "halve", 10).verdict == "reachable"


def test_mistakes_are_exceptions(api, examples):
    with pytest.raises(FileNotFoundError, match="missing"):
        RotorAPI("missing")
    with pytest.raises(RotorError, match="counter"):
        RotorAPI(examples / "counter.btor2")
    with pytest.raises(RotorError, match="no function `sing`"):
        api.binary.function("sing")
    with pytest.raises(ValueError, match="none of eq, neq"):
        api.verify("sign", 10, "==", 0)
    with pytest.raises(ValueError, match="bound"):
        api.verify("sign", 10, "eq", 0, bound=-1)
    with pytest.raises(TypeError, match="either"):
        api.verify("sign", 10, ensures="result")
