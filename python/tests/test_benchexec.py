import subprocess
from xml.etree import ElementTree

from benchexec.tools.template import BaseTool2

from rotor.benchexec import Tool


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
