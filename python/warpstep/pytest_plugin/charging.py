"""Charges each finding to the set-up, the call or the tear-down during which it came up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from warpstep.pytest_plugin.findings import Finding, settle, take_news

AFTER_FAULT = "not run, because a kernel's fault has ended this process's use of CUDA"


@dataclass(frozen=True)
class Markers:
    """What a test's markers say."""

    expected: list[tuple[str, ...]]  # Each marker's kinds. One that has none stands for any kind.
    ignored: list[tuple[str, ...]]

    @classmethod
    def of(cls, item: pytest.Item) -> Markers:
        return cls([marker.args for marker in item.iter_markers("warpstep_expect")],
                   [marker.args for marker in item.iter_markers("warpstep_ignore")])

    def named_kinds(self) -> list[str]:
        return [kind for kinds in self.expected + self.ignored for kind in kinds]

    def allow(self, finding: Finding) -> bool:
        return any(not kinds or finding.kind in kinds for kinds in self.expected + self.ignored)

    def missing_from(self, found: set[str]) -> list[str]:
        missing = [f"a finding of the kind {kind}" for kinds in self.expected for kind in kinds if kind not in found]
        if () in self.expected and not found:
            missing.append("a finding")
        return missing


def as_failure(text: str) -> pytest.ExceptionInfo[BaseException]:
    try:
        pytest.fail(text, pytrace=False)
    except pytest.fail.Exception:
        return pytest.ExceptionInfo.from_current()


def add_to_report(report: pytest.TestReport, text: str) -> None:
    """For a phase that has failed or been skipped for a reason of its own."""
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("warpstep", text)  # type: ignore[union-attr]
    elif report.failed:
        report.longrepr = f"{report.longrepr}\n\n{text}"
    elif not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = text


class FindingCharger:
    def __init__(self) -> None:
        self.known_kinds = take_news().known_kinds
        self.fault_place: str | None = None  # Where the CUDA context was lost, if it has been.
        self.has_left_tests_out = False

        self.kinds_in_test: set[str] = set()
        self.phase_findings: list[Finding] | None = None  # Set from the end of a phase until its report is made.
        self.phase_began_after_fault = False

    def take_findings(self, place: str) -> list[Finding]:
        news = take_news()
        if not news.has_faulted:
            self.fault_place = None
        elif not self.fault_place:
            self.fault_place = place
        return news.findings

    def watch_phase(self, item: pytest.Item) -> Iterator[None]:
        self.phase_began_after_fault = self.fault_place is not None
        yield
        self.phase_findings = self.take_findings(f"in {item.nodeid}")

    # What came up between tests, as in a module's import, is no test's. It stays unsettled, so warpstep reports it.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self.take_findings("outside any test")
        self.kinds_in_test = set()
        if self.fault_place:
            item.add_marker(pytest.mark.skip(reason=f"{AFTER_FAULT}, {self.fault_place}"))
        yield

    # These are the innermost wrappers, so that what kernels print at the wait is captured with the test's output.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        yield from self.watch_phase(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        yield from self.watch_phase(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Iterator[None]:
        yield from self.watch_phase(item)

    def complaints(self, markers: Markers, findings: list[Finding], call: pytest.CallInfo[None]) -> list[str]:
        texts = [finding.report.rstrip() for finding in findings if not markers.allow(finding)]
        if call.when == "setup" and self.known_kinds:
            texts += [f"warpstep has no kind of finding {kind!r}. The kinds are {', '.join(self.known_kinds)}."
                      for kind in markers.named_kinds() if kind not in self.known_kinds]
        if call.when == "call" and not call.excinfo:
            texts += [f"The test expects {what}, and had none." for what in markers.missing_from(self.kinds_in_test)]
        return texts

    # This is the outermost wrapper, so that xfail and the other plugins take a finding as they take any failure.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        # A subtest is reported before its phase has ended.
        findings, self.phase_findings = self.phase_findings, None
        if findings is None:
            yield
            return

        markers = Markers.of(item)
        self.kinds_in_test.update(finding.kind for finding in findings)
        complaint = "\n".join(self.complaints(markers, findings, call))
        failure = as_failure(complaint) if complaint and not call.excinfo else None
        if failure:
            call.excinfo = failure

        report = (yield).get_result()
        if complaint and call.excinfo is not failure:
            add_to_report(report, complaint)
        elif report.failed and not complaint and self.phase_began_after_fault:
            add_to_report(report, f"CUDA calls have failed ever since a kernel's fault {self.fault_place}.")

        is_expected_failure = report.skipped and hasattr(report, "wasxfail")
        settle([is_expected_failure or markers.allow(finding) for finding in findings])

    # With pytest-xdist, the reports are all that the main process sees.
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped and AFTER_FAULT in str(report.longrepr):
            self.has_left_tests_out = True

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.has_left_tests_out:
            terminalreporter.write_line("warpstep: after a kernel's fault no CUDA call can succeed, so the later tests "
                                        "of its process were skipped. -rs says where it was.", yellow=True)

    # A test may have expected the fault, but a run that has left others out must not pass.
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.has_left_tests_out and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
