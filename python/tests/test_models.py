import os
import signal
import subprocess
import sys
import threading

import pytest

from rotor import RotorError, solve_btor2


def certify(model, evidence):
    return subprocess.run(["rotor", "certify", model, "-"], input=evidence, text=True).returncode


def test_a_failure_has_a_witness(examples):
    result = solve_btor2(examples / "counter.btor2", bound=20)
    assert (result.verdict, result.step, result.property) == ("reachable", 10, "b0")
    assert certify(examples / "counter.btor2", result.witness) == 0
    assert solve_btor2(examples / "counter.btor2", bound=9).verdict == "unreachable"


def test_a_proof_has_an_invariant_and_a_certificate(examples):
    result = solve_btor2(examples / "arbiter.btor2", engine="ic3", certificate=True)
    assert (result.verdict, result.backend) == ("proved", "ic3")
    assert result.configuration.split(".")[0] == "ic3"
    assert "grant_a" in result.invariant
    assert certify(examples / "arbiter.btor2", result.certificate) == 0


def test_limits_give_unknown(endless):
    assert "time" in solve_btor2(endless, timeout=0.1).reason
    assert "memory" in solve_btor2(endless, memory_limit=1).reason


def test_the_memory_limit_holds_while_reading(tmp_path):
    wide = tmp_path / "wide.btor2"
    constants = (f"{line} constd 1 -{line}\n" for line in range(2, 600))
    wide.write_text("1 sort bitvec 16777216\n" + "".join(constants))
    reason = "memory limit while reading the model"
    assert solve_btor2(wide, memory_limit=100).reason == reason

    script = f"import rotor; print(rotor.solve_btor2({str(wide)!r}).reason)"
    capped = ["sh", "-c", 'ulimit -v 600000; exec "$@"', "sh", sys.executable, "-c", script]
    assert subprocess.check_output(capped, text=True, cwd=tmp_path).strip() == reason


def test_an_error_names_the_line(tmp_path):
    (tmp_path / "broken").write_text("1 sort bitvec 1\n2 bad 7\n")
    with pytest.raises(RotorError, match="broken: line 2"):
        solve_btor2(tmp_path / "broken")


def test_other_threads_run_and_ctrl_c_is_heard(endless, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)

    def feed_and_interrupt():
        # This ends only once the call has begun, and goes on only if it has let go of the GIL.
        pipe.write_text(endless.read_text())
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=feed_and_interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        solve_btor2(pipe)
    signal.signal(signal.SIGINT, previous)
