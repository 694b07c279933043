"""Condensing a file's rows, and writing out those that are kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nearkin.errors import naming_rows
from nearkin.features import FeatureSettings
from nearkin.files.sources import Source
from nearkin.files.writing import write_rows
from nearkin.jobs.labelled import Labelled
from nearkin.selection import Folds
from nearkin.selection.condensing import Condenser, CondensingReport, report_condensing


@dataclass(frozen=True, eq=False)
class CondensedFile:
    rows: Labelled
    method: str
    report: CondensingReport

    def write(self, target: Source, inputs: Iterable[Source] = ()) -> None:
        write_rows(self.rows.file, self.report.condensed.kept, target, inputs)

    def to_dict(self) -> dict[str, Any]:
        report, (kept, conflicts) = self.report, self.report.condensed
        counts = zip(report.rows_by_class.tolist(), report.kept_by_class.tolist(), strict=True)
        return {
            "method": self.method,
            "source": self.rows.file.source,
            "kept": len(kept),
            "total": len(self.rows),
            "classes": {
                str(label): {"total": total, "kept": left}
                for label, (total, left) in zip(report.classes, counts, strict=True)
            },
            "accuracy_before": report.accuracy_before,
            "accuracy_after": report.accuracy_after,
            "tested": report.tested,
            "rows": self.rows.numbers.gather(kept).to_list(),
            "conflicting_file_rows": self.rows.file.rows.gather(conflicts).to_list(),
        }


def condense_rows(
    rows: Labelled,
    condenser: Condenser,
    settings: FeatureSettings,
    folds: Folds | None = None,
    n_jobs: int | None = None,
) -> CondensedFile:
    examples = rows.examples(settings, n_jobs=n_jobs)
    with naming_rows(rows.file.place):
        report = report_condensing(
            examples.table,
            examples.y,
            condenser,
            settings,
            sample_weight=examples.weights,
            groups=examples.groups,
            folds=folds,
            n_jobs=n_jobs,
        )
    return CondensedFile(rows, condenser.method, report)
