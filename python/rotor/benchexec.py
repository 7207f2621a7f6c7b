"""The tool definition for BenchExec: `<benchmark tool="rotor.benchexec">`.

It runs `rotor solve`, unless the first option names another command.
"""

from collections.abc import Sequence

from benchexec import result
from benchexec.tools.template import BaseTool2

# rotor polls its memory, so it needs room to give up before BenchExec kills it.
_USABLE_MEMORY = 0.95

_RESULTS: dict[str, str] = {
    "proved": result.RESULT_TRUE_PROP,
    "reachable": result.RESULT_FALSE_PROP,
    # It says nothing of the steps beyond the bound.
    "unreachable": result.RESULT_UNKNOWN,
    "unknown": result.RESULT_UNKNOWN,
}


class Tool(BaseTool2):
    """rotor, a model checker for BTOR2, AIGER, STS, Verilog and RISC-V programs.

    A column can show any key of the answer, such as `backend`, `step` or `reason`.
    """

    def name(self) -> str:
        return "rotor"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("rotor"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="rotor "))

    def cmdline(
        self,
        executable: str,
        options: list[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        has_command = bool(options) and not options[0].startswith("-")
        words = [executable, *([] if has_command else ["solve"]), *options]
        megabytes = rlimits.memory and int(rlimits.memory * _USABLE_MEMORY) >> 20
        given = {option.partition("=")[0] for option in options}
        for flag, limit in [("--jobs", rlimits.cpu_cores), ("--memory-limit", megabytes)]:
            if limit and flag not in given:
                words += [flag, str(limit)]
        return [*words, *task.input_files]

    def determine_result(self, run: BaseTool2.Run) -> str:
        verdict = self.get_value_from_output(run.output, "verdict")
        return _RESULTS.get(verdict or "", result.RESULT_ERROR)

    def get_value_from_output(self, output: Sequence[str], identifier: str) -> str | None:
        # The answer comes last, after a trace that may hold any text.
        for line in output[::-1]:
            key, _, value = line.partition(": ")
            if key.rstrip() == identifier:
                return value.strip()
        return None
