import subprocess
from xml.etree import ElementTree

import pytest
from benchexec.tools.template import BaseTool2, UnsupportedFeatureException

from rotor.benchexec import Tool

CALL = ["G ! call(reach_error())"]
OVERFLOW = ["G ! overflow"]
MEMORY = ["G valid-free", "G valid-deref", "G valid-memtrack"]

PROLOGUE = """
#include <assert.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
void reach_error(void) { assert(0); }
"""


def command_line(folder, file, formulas, options=(), entry="main", data_model="LP64"):
    lines = [f"CHECK( init({entry}()), LTL({formula}) )\n" for formula in formulas]
    (folder / "it.prp").write_text("".join(lines))
    task = BaseTool2.Task.with_files(
        [str(file)],
        property_file=str(folder / "it.prp"),
        options={"language": "C", "data_model": data_model},
    )
    return Tool().cmdline("rotor", list(options), task, BaseTool2.ResourceLimits())


def status(words):
    run = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = BaseTool2.RunOutput(run.stdout.splitlines(keepends=True))
    return Tool().determine_result(BaseTool2.Run(words, None, output, None))


def test_benchexec_reads_the_verdicts(examples, tmp_path):
    flags = ["--no-container", "--no-compress-results", "--outputpath", f"{tmp_path}/"]
    subprocess.run(["benchexec", examples / "benchexec.xml", *flags], check=True)

    def column(definition, title):
        (results,) = tmp_path.glob(f"*.results.{definition}.*xml")
        cells = ElementTree.parse(results).iterfind(f"run/column[@title='{title}']")
        return [cell.get("value") for cell in cells]

    assert column("portfolio", "status") == ["true", "false"]
    assert column("bounded", "status") == ["unknown", "unknown"]
    assert len([backend for backend in column("portfolio", "backend") if backend]) == 2


def test_limits_are_passed_on_unless_they_are_given():
    task = BaseTool2.Task.with_files(["model"])
    limits = BaseTool2.ResourceLimits(memory=100 << 20, cpu_cores=4)
    words = Tool().cmdline("rotor", ["solve-btor2", "--jobs=2"], task, limits)
    assert words == ["rotor", "solve-btor2", "--jobs=2", "--memory-limit", "95", "model"]


@pytest.mark.parametrize(
    ("formulas", "body", "expected"),
    [
        (CALL, "if (x == 3) reach_error();", "false(unreach-call)"),
        (CALL, "if (x == 3) abort(); return x + 1;", "true"),
        (CALL, "assert(x != 3);", "unknown"),
        (OVERFLOW, "return x + 1;", "false(no-overflow)"),
        (OVERFLOW, "if (x == 3) reach_error(); return x / 2;", "true"),
        (OVERFLOW, "return 1u << x;", "unknown"),
        (MEMORY, "char *p = malloc(2); p[x & 3] = 0; free(p);", "false(valid-deref)"),
        (MEMORY, "char *p = malloc(2); free(p); if (x) free(p);", "false(valid-free)"),
        (MEMORY, "malloc(2);", "unknown"),
    ],
)
def test_the_property_file_chooses_the_question(tmp_path, formulas, body, expected):
    source = tmp_path / "task.c"
    source.write_text(f"{PROLOGUE}int main(void) {{ int x = __VERIFIER_nondet_int(); {body} }}")
    assert status(command_line(tmp_path, source, formulas)) == expected


def test_the_property_file_names_the_entry(tmp_path):
    source = tmp_path / "task.c"
    source.write_text(f"{PROLOGUE}void start(void) {{ reach_error(); }} int main(void) {{}}")
    assert status(command_line(tmp_path, source, CALL, entry="start")) == "false(unreach-call)"


def test_a_design_has_its_own_property(examples, tmp_path):
    for formulas in [[], CALL]:
        assert status(command_line(tmp_path, examples / "counter.btor2", formulas)) == "false"


def test_another_question_is_never_answered_instead(binaries, tmp_path):
    for file, formulas, settings, message in [
        ("task.c", CALL, {"data_model": "ILP32"}, "LP64, not ILP32"),
        (binaries[0], CALL, {"data_model": "ILP32"}, "LP64, not ILP32"),
        ("task.c", ["F end"], {}, "cannot check the property"),
        ("task.c", CALL, {"options": ["check", "--no-check=assertion"]}, "would change"),
        ("design.btor2", OVERFLOW, {}, "needs `rotor check`"),
    ]:
        with pytest.raises(UnsupportedFeatureException, match=message):
            command_line(tmp_path, file, formulas, **settings)
